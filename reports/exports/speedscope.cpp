// speedscope's own JSON: a weighted list of stacks for each metric.
#include "reports/exports/exports.hpp"
#include "reports/json_writer.hpp"
#include "reports/stacks.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"

#include <ostream>

namespace opscope::reports {
namespace {

void write_frames(const Profile& profile, JsonWriter& json) {
    const std::vector<std::string> labels = function_labels(profile);
    for (std::size_t i = 0; i < labels.size(); ++i) {
        json.on_new_line().object([&] {
            json.field("name", labels[i]);
            if (i < profile.functions.size()) {
                json.field("file", valid_utf8(profile.files[profile.functions[i].file].name));
                json.field("line", profile.functions[i].line);
            }
        });
    }
}

void write_stacks(const Profile& profile, Metric metric, JsonWriter& json) {
    json.on_new_line().object([&] {
        json.field("type", "sampled");
        json.field("name", name_of(metric));
        json.field("unit", is_duration(metric) ? "nanoseconds" : "none");
        json.field("startValue", 0);
        json.field("endValue", profile.total[metric]);
        std::vector<std::uint64_t> weights;
        json.key("samples").array([&] {
            for_each_stack(profile, [&](std::span<const Index> stack, const profile::Node& node) {
                if (node.self[metric] != 0) {
                    json.on_new_line().values(stack);
                    weights.push_back(node.self[metric]);
                }
            });
        });
        json.key("weights").values(weights);
    });
}

} // namespace

void write_speedscope(const Profile& profile, std::ostream& out) {
    JsonWriter json(out);
    json.object([&] {
        json.field("$schema", "https://www.speedscope.app/file-format-schema.json");
        json.field("exporter", "opscope");
        json.field("name", valid_utf8(profile.command));
        json.key("shared").object(
            [&] { json.key("frames").array([&] { write_frames(profile, json); }); });
        json.key("profiles").array([&] {
            const Metric first = metric_of(profile);
            write_stacks(profile, first, json);
            for (const Metric other : metrics_beside(profile, first)) {
                if (row_of(other).selectable) {
                    write_stacks(profile, other, json);
                }
            }
        });
    });
    out << '\n';
}

} // namespace opscope::reports
