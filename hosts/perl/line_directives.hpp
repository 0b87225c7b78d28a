// Gives the files that `#line` names the text that Perl compiled under those names.
#pragma once

#include "runcore/session/session.hpp"

namespace opscope::perl {

/// `text` is that of `file`. A file that exists, such as a template, keeps its own text. The text
/// of an eval is renumbered too if `#line` says so.
void keep_redirected_lines(Session& session, const std::string& file, std::string_view text,
                           bool is_eval);

/// For a file on disk.
inline void keep_redirected_lines(Session& session, std::string_view file) {
    keep_redirected_lines(session, std::string(file), session.source_text(file), false);
}

} // namespace opscope::perl
