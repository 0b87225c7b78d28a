// The views of `opscope report`, and what the user may ask of them.
#pragma once

#include "profile/profile.hpp"
#include "reports/filter.hpp"
#include "reports/terminal/terminal.hpp"

namespace opscope::reports {

enum class Sort : std::uint8_t { self, inclusive, count, ops, name };

struct ViewOptions {
    Terminal terminal{};
    std::size_t limit = 20; ///< Rows in a table; 0 for all.
    Sort sort = Sort::self;
    Filter filter{};
    bool brief = false;   ///< Fewer columns, and no word of the rows left out.
    bool footnote = true; ///< Explains the mark on rough figures.
};

/// The command, the headline and the caveats.
std::string header(const profile::Profile& profile, const Terminal& terminal);
/// The caveats alone.
std::string caveat_lines(const profile::Profile& profile, const Terminal& terminal);

// A view throws `std::runtime_error`, naming a mode that would do, if the profile lacks its data.
// The profile has been through `natives_as_functions`.
std::string function_view(const profile::Profile& profile, const ViewOptions& options);
std::string native_view(const profile::Profile& profile, const ViewOptions& options);
std::string file_view(const profile::Profile& profile, const ViewOptions& options);
std::string package_view(const profile::Profile& profile, const ViewOptions& options);
std::string line_view(const profile::Profile& profile, const ViewOptions& options);
std::string op_view(const profile::Profile& profile, const ViewOptions& options);
std::string site_view(const profile::Profile& profile, const ViewOptions& options);
std::string pair_view(const profile::Profile& profile, const ViewOptions& options);
std::string escape_view(const profile::Profile& profile, const ViewOptions& options);
std::string tree_view(const profile::Profile& profile, const ViewOptions& options);
std::string timeline_view(const profile::Profile& profile, const ViewOptions& options);
std::string thread_view(const profile::Profile& profile, const ViewOptions& options);

/// Who calls `function`, and what it calls.
std::string caller_view(const profile::Profile& profile, profile::Index function,
                        const ViewOptions& options);

} // namespace opscope::reports
