#include "reports/exports/diff_json.hpp"

#include "reports/compare/likeness.hpp"
#include "reports/json_writer.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"

#include <array>
#include <ostream>

namespace opscope::reports {
namespace {

void write_figures(JsonWriter& json, const Change& change) {
    json.field("old", change.before);
    json.field("new", change.after);
    json.field("within_noise", change.is_noise);
}

void write_label(JsonWriter& json, Subject subject, const Profile& profile, const Change& row) {
    const auto text = [&](std::string_view key, std::string_view bytes) {
        json.field(key, valid_utf8(bytes));
    };
    if (subject == Subject::function) {
        const profile::Function& function = profile.functions[row.item];
        text("name", function.name);
        text("file", profile.files[function.file].name);
        json.field("line", function.line);
        json.field("native", function.is_native);
    } else if (subject == Subject::line) {
        text("function", profile.functions[row.line.function].name);
        text("file", profile.files[row.line.file].name);
        json.field("line", row.line.line);
    } else if (subject == Subject::op) {
        text("name", profile.ops[row.item]);
    } else {
        text("first", profile.ops[profile.pairs[row.item].first]);
        text("second", profile.ops[profile.pairs[row.item].second]);
    }
}

std::vector<std::string> caveats_of(const Question& question) {
    std::vector<std::string> sentences;
    for (const Profile* profile : {&question.before, &question.after}) {
        for (const std::string& caveat : caveats(*profile)) {
            sentences.push_back((profile == &question.before ? "old: " : "new: ") + caveat);
        }
    }
    sentences.push_back(comparison_advice(question.before, question.after, question.metric));
    std::erase(sentences, "");
    return sentences;
}

} // namespace

void write_diff_json(const Question& question, const std::vector<Subject>& subjects,
                     std::size_t limit, const std::optional<Verdict>& verdict, std::ostream& out) {
    constexpr std::array keys{"functions", "lines", "opcodes", "pairs"}; // In `Subject`'s order.
    JsonWriter json(out);
    json.object([&] {
        json.field("schema", 1);
        json.field("metric", name_of(question.metric));
        json.field("inclusive", question.inclusive);
        json.key("caveats").values(caveats_of(question));
        json.key("total").object(
            [&] { write_figures(json, total_change(question, subjects.front())); });
        if (verdict) {
            json.key("gate").object([&] {
                json.field("passed", verdict->passed);
                json.field("reason", verdict->reason);
            });
        } else {
            json.field("gate", nullptr);
        }
        for (const Subject subject : subjects) {
            std::vector<Change> rows = changes(question, subject);
            rows.resize(limit == 0 ? rows.size() : std::min(limit, rows.size()));
            json.key(keys.at(static_cast<std::size_t>(subject))).array([&] {
                for (const Change& row : rows) {
                    json.on_new_line().object([&] {
                        write_label(json, subject, row.is_gone ? question.before : question.after,
                                    row);
                        write_figures(json, row);
                    });
                }
            });
        }
    });
    out << '\n';
}

} // namespace opscope::reports
