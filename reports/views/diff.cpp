#include "reports/views/diff.hpp"

#include "reports/compare/gate.hpp"
#include "reports/compare/likeness.hpp"
#include "reports/headline.hpp"
#include "reports/ranking.hpp"
#include "reports/text.hpp"
#include "reports/views/change_cells.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace opscope::reports {
namespace {

std::vector<Column> label_columns(Subject subject) {
    using enum Column::Kind;
    switch (subject) {
    case Subject::function:
        return {{"function", name}, {"defined at", place}};
    case Subject::line:
        return {{"line", place}, {"source", text}};
    case Subject::op:
        return {{"op", text}};
    case Subject::pair:
        break;
    }
    return {{"first", text}, {"second", text}};
}

/// The greatest growth at the top, and the greatest saving at the bottom.
std::string table_of_changes(const Question& question, Subject subject,
                             const ViewOptions& options) {
    std::vector<Change> rows = changes(question, subject);
    if (rows.empty()) {
        return {};
    }
    const std::size_t rest = rows.size() - within_limit(rows.size(), options);
    rows.resize(rows.size() - rest);
    std::reverse(std::stable_partition(rows.begin(), rows.end(), std::mem_fn(&Change::grew)),
                 rows.end());

    const bool has_noise = std::ranges::any_of(rows, &Change::is_noise);
    std::vector<Column> columns = label_columns(subject);
    columns.insert(columns.begin(), {{question.inclusive ? "inclusive change" : "change"},
                                     {"by"},
                                     {"", Column::Kind::figure, has_noise},
                                     {"old"},
                                     {"new"}});
    Table table(std::move(columns));
    ChangeCells maker(question);
    for (const Change& row : rows) {
        std::vector<Cell> cells = maker.figures(row);
        std::ranges::move(maker.labels(subject, row), std::back_inserter(cells));
        table.add(std::move(cells));
    }
    const Terminal& terminal = options.terminal;
    return '\n' + table.render(terminal) + rest_note(rest, "", options) + table.footnote(terminal) +
           (has_noise ? terminal.paragraph(noise_legend, Style::dim) : "");
}

std::string side(std::string_view name, const Profile& profile, const Terminal& terminal) {
    return terminal.line(fmt::format("{}: {}", name, printable(profile.command)), Style::bold) +
           terminal.paragraph(headline(profile)) + caveat_lines(profile, terminal);
}

} // namespace

std::vector<Subject> usual_subjects(const Question& question) {
    if (!question.inclusive && question.sites_have_metric()) {
        return {Subject::function, Subject::line};
    }
    return {Subject::function};
}

std::string diff(const Question& question, const std::vector<Subject>& subjects, std::size_t limit,
                 const Terminal& terminal) {
    std::string text =
        side("old", question.before, terminal) + side("new", question.after, terminal);
    const std::string advice = comparison_advice(question.before, question.after, question.metric);
    if (!advice.empty()) {
        text += terminal.paragraph(advice, Style::warm);
    }
    for (const Subject subject : subjects) {
        text += table_of_changes(question, subject, {.terminal = terminal, .limit = limit});
    }
    return text + '\n' +
           terminal.paragraph("Total " + describe_total(question, subjects.front()), Style::bold);
}

} // namespace opscope::reports
