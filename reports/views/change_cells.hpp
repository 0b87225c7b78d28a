// The words and figures of one row of a comparison, as the terminal and the page both show them.
#pragma once

#include "reports/compare/changes.hpp"
#include "reports/terminal/cells.hpp"

namespace opscope::reports {

class ChangeCells {
public:
    explicit ChangeCells(const Question& question)
        : question_(question), old_sources_(question.before), new_sources_(question.after) {}

    /// The change, the same in percent, a mark for noise, the old and the new figure.
    [[nodiscard]] std::vector<Cell> figures(const Change& row) const;
    /// What changed: a function and its place, a line and its text, an op, or the two of a pair.
    std::vector<Cell> labels(Subject subject, const Change& row);

private:
    const Question& question_;
    Sources old_sources_;
    Sources new_sources_;
};

inline constexpr std::string_view noise_legend =
    "noise: chance in sampling could well have made a change of this size.";

} // namespace opscope::reports
