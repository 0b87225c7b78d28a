// The cells that every view is made of: costs, shares, counts, names and places.
#pragma once

#include "reports/calls.hpp"
#include "reports/lines.hpp"
#include "reports/sources.hpp"
#include "reports/terminal/table.hpp"
#include "reports/trust.hpp"

namespace opscope::reports {

/// Shows costs in one metric, as parts of a profile's total.
struct Scale {
    const Profile& profile;
    Metric metric;
    /// The metrics that get a plain column beside it. Each view places op counts itself.
    std::vector<Metric> others;

    Scale(const Profile& shown, Metric chosen);

    [[nodiscard]] bool is_ops() const { return metric == Metric::ops; }
    /// Op counts need a column of their own when the metric is not ops.
    [[nodiscard]] bool has_ops_too() const {
        return !is_ops() && profile.measured.has(Metric::ops);
    }

    /// `title` for a column of time. Any other metric adds its name: `self ops`.
    [[nodiscard]] std::string title(std::string_view title) const;
    [[nodiscard]] double share_of(const Cost& cost) const;
    [[nodiscard]] Style heat(const Cost& cost) const;
    [[nodiscard]] Cell amount_cell(const Cost& cost) const;
    [[nodiscard]] Cell share_cell(const Cost& cost) const;
    /// For use in a sentence: `1.25 ms (12.5%)`.
    [[nodiscard]] std::string phrase(const Cost& cost) const;

    /// `left`, then a column or cell for each of `others`, then `right`. That of garbage collection
    /// is shown even without `show_others`, as a share of the row's running time.
    [[nodiscard]] std::vector<Column> columns(std::vector<Column> left,
                                              std::initializer_list<Column> right,
                                              bool show_others = true) const;
    [[nodiscard]] std::vector<Cell> cells(std::vector<Cell> left, const Cost& cost,
                                          std::initializer_list<Cell> right) const;
};

/// Its calls, self cost and inclusive cost, as a phrase.
std::string describe(const Scale& scale, const profile::Function& function);

std::string format_amount(std::uint64_t amount, Metric metric);

Cell count_cell(std::uint64_t count);

/// A name such as `<module>` comes with its file, and a native is marked. `no_index` is
/// `[truncated]`.
Cell function_cell(const Profile& profile, Index function);

/// `file:line`, or the file alone for line 0.
Cell place_cell(const Profile& profile, Index file, std::uint32_t line);

/// Where the function is defined.
Cell place_cell(const Profile& profile, Index function);

/// Where the call is made; empty if that is outside guest code.
Cell place_cell(const Profile& profile, const LineCall& call);

/// The line's text, or failing that its function.
Cell source_cell(const Profile& profile, Sources& sources, const Line& line);

/// The op's name, and what the site's annotations add to it.
Cell op_cell(const Profile& profile, const profile::Site& site);

/// `columns` or `cells`, followed by those that say which site a row is about.
std::vector<Column> with_site_columns(const Profile& profile, std::vector<Column> columns);
std::vector<Cell> with_site_cells(const Profile& profile, const profile::Site& site,
                                  std::vector<Cell> cells);

} // namespace opscope::reports
