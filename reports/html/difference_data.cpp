#include "reports/compare/likeness.hpp"
#include "reports/html/data.hpp"
#include "reports/views/change_cells.hpp"

namespace opscope::reports {
namespace {

constexpr std::size_t most_rows = 2000;

void write_page_figures(JsonWriter& json, const ChangeCells& cells, const Change& change) {
    json.field("before", change.before);
    json.field("after", change.after);
    json.key("figures").array([&] {
        for (const Cell& cell : cells.figures(change)) {
            json.value(cell.rough ? '~' + cell.text : cell.text);
        }
    });
}

void write_table(JsonWriter& json, const Question& question, Subject subject) {
    ChangeCells cells(question);
    std::vector<Change> rows = changes(question, subject);
    json.field("left_out", rows.size() - std::min(rows.size(), most_rows));
    rows.resize(std::min(rows.size(), most_rows));
    json.key("rows").array([&] {
        for (const Change& row : rows) {
            json.on_new_line().object([&] {
                write_page_figures(json, cells, row);
                json.key("labels").array([&] {
                    for (const Cell& cell : cells.labels(subject, row)) {
                        json.value(cell.text);
                    }
                });
                if (!row.is_gone) {
                    json.field("id", subject == Subject::line ? row.line.file : row.item);
                    json.field("line", row.line.line);
                }
            });
        }
    });
}

void write_metric(JsonWriter& json, const Question& question) {
    json.field("advice", comparison_advice(question.before, question.after, question.metric));
    json.key("total").object([&] {
        write_page_figures(json, ChangeCells(question), total_change(question, Subject::function));
    });
    json.key("functions").object([&] { write_table(json, question, Subject::function); });
    if (question.sites_have_metric()) {
        json.key("lines").object([&] { write_table(json, question, Subject::line); });
        json.key("opcodes").object([&] { write_table(json, question, Subject::op); });
    }
}

} // namespace

void write_difference_data(JsonWriter& json, const Profile& before, const Profile& after) {
    json.field("noise_legend", noise_legend);
    for (const MetricRow& metric : selectable_metrics) {
        if (before.measured.has(metric.id) && after.measured.has(metric.id)) {
            const Question question{before, after, metric.id,
                                    before.inclusive_only || after.inclusive_only};
            json.key(metric.name).object([&] { write_metric(json, question); });
        }
    }
}

} // namespace opscope::reports
