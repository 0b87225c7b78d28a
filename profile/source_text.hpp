// Makes a file's text agree with the line numbers that its VM gave.
#pragma once

#include "lineinfo/languages.hpp"
#include "profile/profile.hpp"

namespace opscope::profile {

/// With LF for whatever else ends a line in `language`, which may be null.
std::string with_usual_line_ends(std::string_view text, const Language* language);

/// Drops the text of each file in which a function is not defined where its VM said, as when the
/// code came from a stale cache, or from a template of that name. Those become
/// `File::is_other_text`.
void drop_texts_that_did_not_run(Profile& profile);

} // namespace opscope::profile
