#include "profile/usage.hpp"
#include "reports/calls.hpp"
#include "reports/headline.hpp"
#include "reports/html/data.hpp"
#include "reports/html/inverted_tree.hpp"
#include "reports/scope.hpp"
#include "reports/specialisation.hpp"
#include "reports/terminal/cells.hpp"
#include "reports/text.hpp"
#include "reports/timelines.hpp"
#include "reports/trust.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace opscope::reports {
namespace {

using profile::Forms;
using profile::Site;

/// `no_index` becomes -1.
std::int64_t reference(Index index) {
    return index == no_index ? -1 : std::int64_t{index};
}

std::string trust(const Profile& profile) {
    std::string advice = mode_advice(profile);
    if (profile.overhead_ns != 0 && !profile.compensated) {
        advice += fmt::format(" About {:.0f}% of the time is the profiler's own.",
                              100 * share(profile.overhead_ns, profile.total[Metric::time]));
    }
    return advice;
}

class PageWriter {
public:
    PageWriter(JsonWriter& json, const Profile& profile) : json_(json), profile_(profile) {}

    void write_outline(bool with_sources) {
        json_.key("about").object([&] { write_about(); });
        json_.key("files").array([&] { write_files(with_sources); });
        json_.key("functions").array([&] {
            for (Index i = 0; i < profile_.functions.size(); ++i) {
                const profile::Function& function = profile_.functions[i];
                json_.on_new_line().array([&] {
                    json_.value(function_cell(profile_, i).text);
                    items(function.file, function.line, function.calls, function.self,
                          function.inclusive, int{ran(function)});
                });
            }
        });
        const std::vector<Cost> inclusive = inclusive_costs_of_nodes(profile_);
        json_.key("tree").array([&] {
            for (std::size_t i = 0; i < inclusive.size(); ++i) {
                const profile::Node& node = profile_.tree[i];
                row(reference(node.parent), reference(node.function), inclusive[i], node.calls,
                    node.self);
            }
        });
    }

    void write_details() {
        list("ops", profile_.ops);
        list("opcodes", by_opcode(profile_));
        list("sites", profile_.sites);
        list("lines", by_line(profile_));
        list("shared_lines", parts_of_shared_lines());
        list("calls", calls_by_line(profile_));
        list("inverted", inverted_tree(profile_));
        // Pairs are the whole run's.
        list("pairs",
             std::span(profile_.pairs).first(profile_.is_collapsed ? 0 : profile_.pairs.size()));
        list("timelines", timelines_of(profile_));
        list("timeline_caveats", timeline_caveats(profile_));
    }

private:
    void write_about() {
        const profile::Measured& measured = profile_.measured;
        std::vector<std::string> warnings = caveats(profile_);
        warnings.insert(warnings.end(), profile_.warnings.begin(), profile_.warnings.end());
        json_.field("command", printable(profile_.command));
        json_.field("mode", name_of(profile_.mode));
        json_.field("clock", printable(profile_.clock));
        json_.field("runs", profile_.runs);
        json_.field("thread_count", profile_.threads.size());
        json_.key("total");
        item(profile_.total);
        json_.field("elapsed", measured.has(Metric::time) ? elapsed_ns(profile_).value_or(0) : 0);
        json_.field("peak_memory", measured.has(Metric::time) ? peak_memory_text(profile_) : "");
        json_.field("trust", trust(profile_));
        list("warnings", warnings);
        json_.field("why_nothing_is_left", why_nothing_is_left(profile_));
        json_.key("notable").object([&] {
            for (const MetricRow& metric : metrics) {
                json_.field(metric.name,
                            is_notable(profile_, metric.id) || profile_.chosen_metric == metric.id);
            }
        });
        json_.key("measured").object([&] {
            for (const MetricRow& metric : metrics) {
                json_.field(metric.name, measured.has(metric.id));
            }
            json_.field("calls", measured.calls);
            json_.field("escapes", measured.has(Metric::ops) && !profile_.calls_inferred);
            json_.field("forms", profile_.has_forms);
            json_.field("op_time", measured.op_time);
            json_.field("self", !profile_.inclusive_only);
        });
    }

    void write_files(bool with_sources) {
        std::vector<Cost> costs(profile_.files.size());
        std::vector<std::string_view> kinds(profile_.files.size(), "own");
        const std::vector<bool> libraries = library_functions(profile_);
        for (std::size_t i = 0; i < libraries.size(); ++i) {
            const profile::Function& function = profile_.functions[i];
            costs[function.file] += function.self;
            kinds[function.file] = function.is_native ? "native" : libraries[i] ? "library" : "own";
        }
        for (std::size_t i = 0; i < costs.size(); ++i) {
            std::vector<std::string> lines;
            for (const std::string_view line :
                 split_lines(with_sources ? profile_.files[i].source : std::string_view())) {
                lines.push_back(printable_source(line));
            }
            json_.on_new_line().array([&] {
                items(profile_.files[i].name, std::string(kinds[i]), costs[i]);
                json_.value(joined(lines, "\n"));
            });
        }
    }

    /// Of the lines that several functions have code on.
    [[nodiscard]] std::vector<Line> parts_of_shared_lines() const {
        std::vector<Line> parts = by_line_and_function(profile_, true);
        std::map<std::pair<Index, std::uint32_t>, int> functions;
        for (const Line& part : parts) {
            ++functions[{part.file, part.line}];
        }
        std::erase_if(parts, [&](const Line& part) {
            return functions[{part.file, part.line}] == 1;
        });
        return parts;
    }

    template <class Items>
    void list(std::string_view key, const Items& all) {
        json_.key(key).array([&] {
            for (const auto& one : all) {
                item(one);
            }
        });
    }

    /// A row is an array, since keys would make the page several times as large.
    template <class... Items>
    void row(const Items&... all) {
        json_.on_new_line().array([&] { items(all...); });
    }

    template <class... Items>
    void items(const Items&... all) {
        (item(all), ...);
    }

    void item(std::integral auto number) { json_.value(number); }
    void item(const std::string& bytes) { json_.value(printable(bytes)); }

    /// Its marks, and then its figures in the order of `metrics`, less any zeros at the end. Bit 0
    /// of the marks is for a time that is unsampled, and the next ones for each figure that is
    /// rough.
    void item(const Cost& cost) {
        unsigned marks = is_unsampled(profile_, cost, Metric::time) ? 1 : 0;
        std::size_t figures = 0;
        for (const MetricRow& metric : metrics) {
            if (cost[metric.id] != 0) {
                marks |= is_rough(profile_, cost, metric.id) ? 2U << position_of(metric.id) : 0;
                figures = position_of(metric.id) + 1;
            }
        }
        json_.array([&] {
            json_.value(marks);
            for (const MetricRow& metric : std::span(metrics).first(figures)) {
                json_.value(cost[metric.id]);
            }
        });
    }

    void item(const Site& site) {
        const auto write = [&](const auto&... more) {
            row(site.function, site.file, site.op, site.offset, site.line, site.self, site.escapes,
                more...);
        };
        if (site.self == Cost{}) {
            return;
        }
        if (!site.forms.empty() || site.retries != 0) {
            write(site.forms, site.retries, std::string(specialisation_problem(profile_, site)));
        } else {
            write();
        }
    }

    void item(const Forms& forms) {
        json_.array([&] {
            for (const auto& [name, count] : forms) {
                row(name, count);
            }
        });
    }

    void item(const LineCall& call) {
        row(reference(call.caller), call.callee, reference(call.place()), reference(call.file),
            call.line, call.count, call.inclusive, call.for_caller);
    }

    void item(const Opcode& opcode) { row(opcode.op, opcode.self); }
    void item(const Line& line) { row(line.file, line.line, line.function, line.hits, line.self); }
    void item(const InvertedNode& node) {
        row(reference(node.parent), reference(node.function), node.cost);
    }
    void item(const profile::Pair& pair) { row(pair.first, pair.second, pair.count); }
    void item(const profile::Span& span) {
        row(span.start_ns, span.duration_ns, reference(span.function));
    }

    void item(const Timeline& timeline) {
        json_.object([&] {
            const Cost& cost = timeline.thread->self;
            json_.field("title", timeline.title);
            json_.field("busy",
                        cost[profile_.measured.has(Metric::cpu) ? Metric::cpu : Metric::time]);
            json_.field("rough_below", timeline.rough_below_ns);
            list("spans", timeline.spans);
        });
    }

    JsonWriter& json_;
    const Profile& profile_;
};

} // namespace

void write_profile_data(JsonWriter& json, const Profile& profile, bool is_base) {
    PageWriter writer(json, profile);
    writer.write_outline(!is_base);
    if (!is_base) {
        writer.write_details();
    }
}

} // namespace opscope::reports
