// Puts the data into the page. page/report.js reads it.
#include "reports/html/html.hpp"

#include "lineinfo/languages.hpp"
#include "profile/transform/collapse.hpp"
#include "profile/transform/natives.hpp"
#include "reports/compare/likeness.hpp"
#include "reports/compare/match.hpp"
#include "reports/html/data.hpp"
#include "reports/html/page.hpp"
#include "reports/scope.hpp"
#include "reports/specialisation.hpp"
#include "reports/trust.hpp"

#include <algorithm>

namespace opscope::reports {
namespace {

bool has_libraries_to_collapse(const Profile& profile) {
    const std::vector<bool> libraries = library_functions(profile);
    return !profile.tree.empty() && std::ranges::count(libraries, true) != 0;
}

Profile own_code(const Profile& profile) {
    return collapse(profile, library_functions(profile));
}

void write_tables(JsonWriter& json) {
    json.key("metrics").array([&] {
        for (const MetricRow& metric : metrics) {
            json.object([&] {
                json.field("name", metric.name);
                json.field("label", metric.label);
                json.field("key", metric.key);
                json.field("isDuration", is_duration(metric.id));
                json.field("usesClock", metric.uses_clock);
                json.field("selectable", metric.selectable);
            });
        }
    });
    json.key("languages").array([&] {
        for (const Language& language : languages) {
            json.values(std::array{language.extensions, language.comment, language.keywords});
        }
    });
    json.field("specialisation_legend", specialisation_legend);
}

void write_scope(JsonWriter& json, const Profile& new_one, const Profile* old_one) {
    const Profile profile = natives_as_functions(new_one);
    json.key("profile").object([&] { write_profile_data(json, profile, false); });
    if (old_one == nullptr) {
        return;
    }
    const Profile base = natives_as_functions(*old_one);
    json.key("base").object([&] { write_profile_data(json, base, true); });
    json.key("difference").object([&] { write_difference_data(json, base, profile); });
    json.key("matches").array([&] {
        for (const auto [before, after] : match_functions(base, profile)) {
            if (before != no_index && after != no_index) {
                json.values(std::array{before, after});
            }
        }
    });
}

} // namespace

void write_html(const Profile& profile, const Profile* base, std::ostream& out) {
    out << page::before_data;
    JsonWriter json(out, JsonWriter::Target::html);
    json.object([&] {
        write_tables(json);
        json.key("whole").object([&] { write_scope(json, profile, base); });
        if (has_libraries_to_collapse(profile) && (base == nullptr || !base->tree.empty())) {
            const auto old = base != nullptr ? std::optional(own_code(*base)) : std::nullopt;
            json.key("mine").object(
                [&] { write_scope(json, own_code(profile), old ? &*old : nullptr); });
        }
        const bool is_common = base != nullptr && !profile.chosen_metric;
        json.field("first_metric",
                   name_of(is_common ? common_metric(*base, profile) : metric_of(profile)));
    });
    out << page::after_data;
}

} // namespace opscope::reports
