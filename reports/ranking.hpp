// What the flat views share: choosing rows, ordering them, and accounting for the rest.
#pragma once

#include "reports/terminal/cells.hpp"
#include "reports/views/view.hpp"

namespace opscope::reports {

/// A candidate row, with all that it can be sorted by.
struct Entry {
    Index item = 0; ///< The view's own index.
    Cost self{};
    Cost inclusive{};
    std::uint64_t count = 0;
    std::string_view name{};
};

using MakeRow = std::function<std::vector<Cell>(const Entry&)>;

/// Sorts the entries and renders those within the limit.
std::string ranking(std::vector<Entry> entries, const Scale& scale, const ViewOptions& options,
                    std::vector<Column> columns, const MakeRow& make_row);

/// How many of `rows` the limit allows.
std::size_t within_limit(std::size_t rows, const ViewOptions& options);

/// The line under a table that was cut; empty if `rows` is 0.
std::string rest_note(std::size_t rows, std::string_view detail, const ViewOptions& options);

/// Throw if the profile's mode does not know ops at all, or does not count them.
void require_sites(const Profile& profile, std::string_view what);
void require_op_counts(const Profile& profile, std::string_view what);

} // namespace opscope::reports
