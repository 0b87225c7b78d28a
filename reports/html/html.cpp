// The rows written here are read by page/model.js.
#include "reports/html/html.hpp"

#include "lineinfo/languages.hpp"
#include "profile/transform/collapse.hpp"
#include "profile/transform/natives.hpp"
#include "profile/usage.hpp"
#include "reports/compare/likeness.hpp"
#include "reports/compare/match.hpp"
#include "reports/headline.hpp"
#include "reports/html/page.hpp"
#include "reports/json_writer.hpp"
#include "reports/scope.hpp"
#include "reports/specialisation.hpp"
#include "reports/text.hpp"
#include "reports/trust.hpp"

#include <fmt/format.h>

#include <concepts>
#include <ostream>
#include <span>

namespace opscope::reports {
namespace {

using namespace profile;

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

bool has_own_code_and_libraries(const Profile& profile) {
    const std::vector<bool> libraries = library_functions(profile);
    const auto count = std::ranges::count(libraries, true);
    return !profile.tree.empty() && count != 0 && count != std::ssize(libraries);
}

Profile own_code(const Profile& profile) {
    return collapse(profile, library_functions(profile));
}

class Writer {
public:
    explicit Writer(std::ostream& out) : json_(out, JsonWriter::Target::html) {}

    void write(const Profile& profile, const Profile* base) {
        json_.object([&] {
            list("metrics", metrics);
            list("languages", languages);
            json_.key("whole").object([&] { write_scope(profile, base); });
            if (has_own_code_and_libraries(profile) && (base == nullptr || !base->tree.empty())) {
                const auto old = base != nullptr ? std::optional(own_code(*base)) : std::nullopt;
                json_.key("mine").object(
                    [&] { write_scope(own_code(profile), old ? &*old : nullptr); });
            }
            if (base != nullptr) {
                json_.field("time_caveat", time_caveat(*base, profile));
            }
            const bool is_common = base != nullptr && !profile.chosen_metric;
            json_.field("first_metric",
                        name_of(is_common ? common_metric(*base, profile) : metric_of(profile)));
            json_.field("collapsed_name", collapsed_name);
            json_.field("specialisation_legend", specialisation_legend);
        });
    }

private:
    void write_scope(const Profile& new_one, const Profile* old_one) {
        const Profile profile = natives_as_functions(new_one);
        json_.key("profile").object([&] { write_profile(profile, false); });
        if (old_one != nullptr) {
            const Profile base = natives_as_functions(*old_one);
            json_.key("base").object([&] { write_profile(base, true); });
            list("matches", match_functions(base, profile));
        }
    }

    /// The page shows no source, forms, pairs or timeline of a base profile.
    void write_profile(const Profile& profile, bool is_base) {
        json_.key("about").object([&] { write_about(profile); });
        json_.key("files").array([&] {
            for (const File& file : profile.files) {
                write_file(file.name, is_base ? std::string_view() : file.source);
            }
        });
        list("ops", profile.ops);
        json_.key("functions").array([&] {
            for (const Function& function : profile.functions) {
                row(function.name, function.file, function.line, function.calls, function.self,
                    function.inclusive, telling_file(profile, function), int{function.is_native});
            }
        });
        json_.key("sites").array([&] {
            for (const Site& site : profile.sites) {
                write_site(profile, site, !is_base);
            }
        });
        list("calls", profile.calls);
        list("tree", profile.tree);
        const bool shows_pairs = !is_base && !profile.is_collapsed; // They are the whole run's.
        list("pairs", std::span(profile.pairs).first(shows_pairs ? profile.pairs.size() : 0));
        list("threads", std::span(profile.threads).first(is_base ? 0 : profile.threads.size()));
    }

    void write_about(const Profile& profile) {
        std::vector<std::string> warnings = caveats(profile);
        warnings.insert(warnings.end(), profile.warnings.begin(), profile.warnings.end());
        json_.field("command", printable(profile.command));
        json_.field("mode", name_of(profile.mode));
        json_.field("clock", printable(profile.clock));
        json_.field("runs", profile.runs);
        json_.key("total");
        item(profile.total);
        json_.field("elapsed",
                    profile.measured.has(Metric::time) ? elapsed_ns(profile).value_or(0) : 0);
        json_.field("peak_memory",
                    profile.measured.has(Metric::time) ? peak_memory_text(profile) : "");
        json_.key("notable").object([&] {
            for (const MetricRow& metric : metrics) {
                json_.field(metric.name,
                            is_notable(profile, metric.id) || profile.chosen_metric == metric.id);
            }
        });
        json_.field("trust", trust(profile));
        list("warnings", warnings);
        json_.field("enough_samples", enough_samples_for_a_figure);
        json_.key("measured").object([&] {
            for (const MetricRow& metric : metrics) {
                json_.field(metric.name, profile.measured.has(metric.id));
            }
            json_.field("calls", profile.measured.calls);
            json_.field("forms", profile.has_forms);
            json_.field("op_time", profile.measured.op_time);
            json_.field("self", !profile.inclusive_only);
        });
    }

    void write_file(std::string_view name, std::string_view source) {
        std::vector<std::string> lines;
        for (const std::string_view line : split_lines(source)) {
            lines.push_back(printable_source(line));
        }
        json_.on_new_line().values(std::array{printable(name), joined(lines, "\n")});
    }

    void write_site(const Profile& profile, const Site& site, bool with_forms) {
        const auto write = [&](const auto&... more) {
            row(site.function, site.file, site.op, site.offset, site.line, site.self, site.escapes,
                more...);
        };
        if (site.self == Cost{}) {
            return;
        }
        if (with_forms && (!site.forms.empty() || site.retries != 0)) {
            write(site.forms, site.retries, std::string(specialisation_problem(profile, site)));
        } else {
            write();
        }
    }

    template <class Items>
    void list(std::string_view key, const Items& items) {
        json_.key(key).array([&] {
            for (const auto& one : items) {
                item(one);
            }
        });
    }

    /// A row is an array, since keys would make the page several times as large.
    template <class... Items>
    void row(const Items&... items) {
        json_.on_new_line().array([&] { (item(items), ...); });
    }

    void item(std::integral auto number) { json_.value(number); }
    void item(const std::string& bytes) { json_.value(printable(bytes)); }

    /// In the order of the list `metrics`.
    void item(const Cost& cost) {
        json_.array([&] {
            for (const MetricRow& metric : metrics) {
                json_.value(cost[metric.id]);
            }
        });
    }

    void item(const MetricRow& metric) {
        json_.object([&] {
            json_.field("name", metric.name);
            json_.field("label", metric.label);
            json_.field("key", metric.key);
            json_.field("isDuration", is_duration(metric.id));
            json_.field("usesClock", metric.uses_clock);
            json_.field("selectable", metric.selectable);
        });
    }

    void item(const Language& language) {
        json_.values(std::array{language.extensions, language.comment, language.keywords});
    }

    void item(const Forms& forms) {
        json_.array([&] {
            for (const auto& [name, count] : forms) {
                row(name, count);
            }
        });
    }

    void item(const Call& call) {
        row(reference(call.caller), call.callee, call.line, call.count, call.inclusive,
            reference(call.place()));
    }

    void item(const Node& node) {
        row(reference(node.parent), reference(node.function), node.calls, node.self);
    }

    void item(const Pair& pair) { row(pair.first, pair.second, pair.count); }
    void item(const Span& span) { row(span.start_ns, span.duration_ns, reference(span.function)); }

    void item(const Thread& thread) {
        if (thread.timeline.empty()) {
            return;
        }
        const std::string process =
            thread.pid == 0 ? "" : fmt::format(" of process {}", thread.pid);
        const std::string own = thread.name.empty() ? std::to_string(thread.number) : thread.name;
        json_.object([&] {
            json_.field("name", printable("Thread " + own + process));
            list("spans", thread.timeline);
        });
    }

    void item(const FunctionMatch& match) {
        if (match.before != no_index && match.after != no_index) {
            row(match.before, match.after);
        }
    }

    JsonWriter json_;
};

} // namespace

void write_html(const Profile& profile, const Profile* base, std::ostream& out) {
    out << page::before_data;
    Writer(out).write(profile, base);
    out << page::after_data;
}

} // namespace opscope::reports
