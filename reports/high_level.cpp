#include "reports/high_level.hpp"

#include "reports/lines.hpp"
#include "reports/sources.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <tuple>

namespace opscope::reports {
namespace {

struct AnnotatedPlace {
    Index file = no_index; ///< `no_index` leaves a site in its own file.
    std::uint32_t line = 0;
};

/// For each set of annotations, the place that it gives. Adds the files that they name.
std::vector<std::optional<AnnotatedPlace>> annotated_places(Profile& profile) {
    std::map<std::string, Index> files;
    for (Index i = 0; i < profile.files.size(); ++i) {
        files.emplace(profile.files[i].name, i);
    }
    std::vector<std::optional<AnnotatedPlace>> places;
    for (const profile::Annotations& annotations : profile.annotations) {
        const std::string line = annotations.contains("line") ? annotations.at("line") : "";
        AnnotatedPlace place;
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

using Sites = std::vector<profile::Site*>;

/// The sites of each function, in the order of its code.
std::vector<Sites> sites_by_function(Profile& profile) {
    std::vector<Sites> functions(profile.functions.size());
    for (profile::Site& site : profile.sites) {
        functions[site.function].push_back(&site);
    }
    for (Sites& sites : functions) {
        std::ranges::stable_sort(sites, {}, [](const profile::Site* site) {
            return std::pair(site->offset, site->line);
        });
    }
    return functions;
}

/// An annotation holds until the next one, even across the end of a function. So the ops before a
/// function's own first annotation have the last one of the function above. For each function,
/// this gives how many of its first sites are such.
std::vector<std::size_t> count_inherited(const Profile& profile,
                                         const std::vector<Sites>& functions) {
    // By file and annotations, the first line on which a function ends with those.
    std::map<std::pair<Index, Index>, std::uint32_t> endings;
    for (const Sites& sites : functions) {
        if (!sites.empty()) {
            const profile::Site& last = *sites.back();
            auto& line =
                endings.try_emplace({last.file, last.annotations}, last.line).first->second;
            line = std::min(line, last.line);
        }
    }
    std::vector<std::size_t> counts;
    for (const Sites& sites : functions) {
        const auto is_as_first = [&](const profile::Site* site) {
            return site->annotations == sites.front()->annotations;
        };
        const auto own = std::ranges::find_if_not(sites, is_as_first);
        bool inherits = own != sites.end() && std::none_of(own, sites.end(), is_as_first);
        if (inherits) {
            const profile::Site& first = *sites.front();
            const auto above = endings.find({first.file, first.annotations});
            // Parrot puts `get_params` before any annotation of its sub.
            inherits = profile.ops[first.op] == "get_params" ||
                       (above != endings.end() && above->second < first.line);
        }
        counts.push_back(inherits ? own - sites.begin() : 0);
    }
    return counts;
}

/// The lowest line that `sites` have in the first one's file. Line 0 is only a last resort.
std::optional<AnnotatedPlace>
first_place(std::span<profile::Site* const> sites,
            const std::vector<std::optional<AnnotatedPlace>>& places) {
    std::optional<AnnotatedPlace> first;
    for (const profile::Site* site : sites) {
        if (const std::optional<AnnotatedPlace>& place = places[site->annotations]) {
            const AnnotatedPlace here{place->file == no_index ? site->file : place->file,
                                      place->line};
            if (!first || first->line == 0 ||
                (here.file == first->file && here.line != 0 && here.line < first->line)) {
                first = here;
            }
        }
    }
    return first;
}

bool is_in_word(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// Whether `line` has words such as `function NAME`.
bool declares(std::string_view line, std::string_view name) {
    return std::ranges::any_of(
        std::array{"function ", "sub ", "method ", "def "}, [&](const char* keyword) {
            const std::string words = std::string(keyword).append(name);
            const std::size_t at = line.find(words);
            const std::size_t end = at + words.size();
            return at != std::string_view::npos && (at == 0 || !is_in_word(line[at - 1])) &&
                   (end == line.size() || !is_in_word(line[end]));
        });
}

/// A compiler may annotate only statements. Then the source, if it can be found, has a function's
/// declaration a little above the first of them, with no op between.
class Declarations {
public:
    Declarations(const Profile& profile, const std::vector<std::optional<AnnotatedPlace>>& places)
        : texts_(sources_of(profile)), sources_(texts_) {
        for (const profile::Site& site : profile.sites) {
            if (const std::optional<AnnotatedPlace>& place = places[site.annotations]) {
                with_ops_.emplace(place->file == no_index ? site.file : place->file, place->line);
            }
        }
    }

    /// `first` itself if no declaration is found.
    AnnotatedPlace of(std::string_view function, AnnotatedPlace first) {
        constexpr std::uint32_t most_lines_above = 100;
        const std::string_view name = function.substr(function.find_last_of(";:.") + 1);
        for (std::uint32_t line = first.line; line > 0 && first.line - line <= most_lines_above;
             --line) {
            if (declares(sources_.line(first.file, line), name)) {
                return {first.file, line};
            }
            if (line != first.line && with_ops_.contains({first.file, line})) {
                break;
            }
        }
        return first;
    }

private:
    static Profile sources_of(const Profile& profile) {
        Profile texts;
        texts.files = profile.files;
        add_sources_from_disk(texts);
        return texts;
    }

    Profile texts_;
    Sources sources_;
    std::set<std::pair<Index, std::uint32_t>> with_ops_;
};

} // namespace

Profile at_high_level(Profile profile) {
    const std::vector<std::optional<AnnotatedPlace>> places = annotated_places(profile);
    const std::vector<Sites> functions = sites_by_function(profile);
    const std::vector<std::size_t> inherited = count_inherited(profile, functions);
    Declarations declarations(profile, places);
    std::map<std::tuple<Index, std::uint32_t, std::uint32_t>, std::uint32_t> moved_lines;
    std::vector<bool> moved(profile.functions.size());
    for (Index index = 0; index < functions.size(); ++index) {
        const std::span sites(functions[index]);
        std::optional<AnnotatedPlace> start = first_place(sites.subspan(inherited[index]), places);
        if (!start) {
            continue;
        }
        start = declarations.of(profile.functions[index].name, *start);
        moved[index] = true;
        profile.functions[index].file = start->file;
        profile.functions[index].line = start->line;
        for (std::size_t i = 0; i < sites.size(); ++i) {
            profile::Site& site = *sites[i];
            if (const auto& place = i < inherited[index] ? start : places[site.annotations]) {
                moved_lines[{index, site.line, site.offset}] = place->line;
                site.file = place->file == no_index ? site.file : place->file;
                site.line = place->line;
            }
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
