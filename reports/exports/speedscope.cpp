// speedscope's own JSON: a weighted list of stacks for each measure.
#include "reports/exports/exports.hpp"
#include "reports/exports/json.hpp"
#include "reports/stacks.hpp"
#include "reports/trust.hpp"

#include <fmt/format.h>

#include <ostream>
#include <utility>

namespace opscope::reports {
namespace {

void write_frames(const Profile& profile, std::ostream& out) {
    const std::vector<std::string> labels = function_labels(profile);
    for (std::size_t i = 0; i < profile.functions.size(); ++i) {
        const profile::Function& function = profile.functions[i];
        out << fmt::format("\n{{\"name\":{},\"file\":{},\"line\":{}}},", json_text(labels[i]),
                           json_string(profile.files[function.file].name), function.line);
    }
    out << fmt::format("\n{{\"name\":{}}}", json_text(labels.back()));
}

void write_stacks(const Profile& profile, Metric metric, std::ostream& out) {
    const bool time = metric == Metric::time;
    out << fmt::format(R"({{"type":"sampled","name":"{}","unit":"{}","startValue":0,)"
                       R"("endValue":{},"samples":[)",
                       time ? "time" : "ops", time ? "nanoseconds" : "none",
                       amount(profile.total, metric));
    std::string weights;
    const char* separator = "";
    for_each_stack(profile, [&](std::span<const Index> stack, const profile::Node& node) {
        if (const std::uint64_t weight = amount(node.self, metric); weight != 0) {
            out << separator << "\n[";
            for (std::size_t i = 0; i < stack.size(); ++i) {
                out << (i == 0 ? "" : ",") << stack[i];
            }
            out << ']';
            weights.append(std::exchange(separator, ",")).append(std::to_string(weight));
        }
    });
    out << "],\n\"weights\":[" << weights << "]}";
}

} // namespace

void write_speedscope(const Profile& profile, std::ostream& out) {
    out << R"({"$schema":"https://www.speedscope.app/file-format-schema.json",)"
        << R"("exporter":"opscope","name":)" << json_string(profile.command)
        << R"(,"shared":{"frames":[)";
    write_frames(profile, out);
    out << "]},\n\"profiles\":[";
    const Metric first = metric_of(profile);
    write_stacks(profile, first, out);
    if (first == Metric::time && profile.measured.ops) {
        out << ",\n";
        write_stacks(profile, Metric::ops, out);
    }
    out << "]}\n";
}

} // namespace opscope::reports
