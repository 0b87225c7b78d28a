#include "reports/high_level.hpp"

#include "reports/lines.hpp"

#include <charconv>
#include <optional>
#include <stdexcept>
#include <tuple>

namespace opscope::reports {
namespace {

struct Place {
    Index file = no_index; ///< `no_index` leaves a site in its own file.
    std::uint32_t line = 0;
};

/// For each set of annotations, the place that it gives. Adds the files that they name.
std::vector<std::optional<Place>> annotated_places(Profile& profile) {
    std::map<std::string, Index> files;
    for (Index i = 0; i < profile.files.size(); ++i) {
        files.emplace(profile.files[i].name, i);
    }
    std::vector<std::optional<Place>> places;
    for (const profile::Annotations& annotations : profile.annotations) {
        const std::string line = annotations.contains("line") ? annotations.at("line") : "";
        Place place;
        if (std::from_chars(line.data(), line.data() + line.size(), place.line).ec != std::errc{}) {
            places.emplace_back();
            continue;
        }
        if (annotations.contains("file")) {
            const auto [file, added] = files.emplace(annotations.at("file"), profile.files.size());
            if (added) {
                profile.files.push_back({file->first, {}});
            }
            place.file = file->second;
        }
        places.emplace_back(place);
    }
    return places;
}

} // namespace

Profile at_high_level(Profile profile) {
    const std::vector<std::optional<Place>> places = annotated_places(profile);
    std::map<std::tuple<Index, std::uint32_t, std::uint32_t>, std::uint32_t> moved_lines;
    std::vector<bool> moved(profile.functions.size());
    for (profile::Site& site : profile.sites) {
        const std::optional<Place>& place = places[site.annotations];
        if (!place) {
            continue;
        }
        moved_lines[{site.function, site.line, site.offset}] = place->line;
        site.file = place->file == no_index ? site.file : place->file;
        site.line = place->line;
        profile::Function& function = profile.functions[site.function];
        if (!moved[site.function] || (site.file == function.file && site.line < function.line)) {
            function.file = site.file;
            function.line = site.line;
            moved[site.function] = true;
        }
    }
    if (moved_lines.empty()) {
        throw std::runtime_error("no op in this profile has a 'line' annotation: record with "
                                 "PARROT_PROFILING_ANNOTATIONS=1, on a VM that gives them");
    }
    for (profile::Call& call : profile.calls) {
        if (call.caller != no_index && moved[call.caller]) {
            const auto found = moved_lines.find({call.caller, call.line, call.offset});
            call.line = found == moved_lines.end() ? 0 : found->second;
        }
    }
    return profile;
}

} // namespace opscope::reports
