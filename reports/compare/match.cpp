#include "reports/compare/match.hpp"

#include "reports/sources.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <utility>

namespace opscope::reports {
namespace {

/// One profile's part in a matching.
struct Side {
    const Profile& profile;
    Sources sources{profile};
    std::vector<Index> unmatched{}; ///< In source order.
    std::vector<Line> lines{};
    std::vector<Index> match_of_function{};
};

using Pairs = std::vector<FunctionMatch>;

/// Pairs unmatched items of equal key, first with first. An empty key matches nothing.
template <class Key>
void pair_by(Side& before, Side& after, Pairs& pairs, Key key) {
    std::unordered_map<std::string, std::vector<Index*>> waiting;
    for (auto item = before.unmatched.rbegin(); item != before.unmatched.rend(); ++item) {
        waiting[key(before, *item)].push_back(&*item);
    }
    waiting.erase("");
    for (Index& item : after.unmatched) {
        const auto found = waiting.find(key(after, item));
        if (found != waiting.end() && !found->second.empty()) {
            pairs.push_back(
                {std::exchange(*found->second.back(), no_index), std::exchange(item, no_index)});
            found->second.pop_back();
        }
    }
    std::erase(before.unmatched, no_index);
    std::erase(after.unmatched, no_index);
}

void add_unmatched(const Side& before, const Side& after, Pairs& pairs) {
    for (const Index item : before.unmatched) {
        pairs.push_back({item, no_index});
    }
    for (const Index item : after.unmatched) {
        pairs.push_back({no_index, item});
    }
}

/// Anonymous functions are named for their place, as in `__ANON__[x.pl:12]`, and places move.
std::string without_line(std::string_view name, std::uint32_t line) {
    std::string rest(name);
    const std::string place = fmt::format(":{}", line);
    if (const std::size_t at = rest.rfind(place); at != std::string::npos) {
        rest.erase(at, place.size());
    }
    return rest;
}

enum class Place : std::uint8_t { path, base_name, anywhere };

std::string function_key(Side& side, Index index, Place place, bool with_text) {
    const profile::Function& function = side.profile.functions[index];
    const std::string_view path = side.profile.files[function.file].name;
    std::string name = without_line(function.name, function.line);
    std::string_view file = path;
    if (place != Place::path) {
        file = place == Place::base_name ? path.substr(path.rfind('/') + 1) : "";
        if (const std::size_t at = name.find(path);
            at != std::string::npos && name != function.name) {
            name.erase(at, path.size());
        }
    }
    const std::string_view text =
        with_text ? trimmed(side.sources.line(function.file, function.line)) : "";
    return fmt::format("{}\n{}\n{}", name, file, text);
}

Side functions_of(const Profile& profile) {
    Side side{profile};
    for (Index i = 0; i < profile.functions.size(); ++i) {
        if (ran(profile.functions[i])) {
            side.unmatched.push_back(i);
        }
    }
    std::ranges::stable_sort(side.unmatched, {},
                             [&](Index i) { return profile.functions[i].line; });
    return side;
}

Side lines_of(const Profile& profile, const Pairs& functions, Index FunctionMatch::*which) {
    Side side{profile};
    side.lines = by_line_and_function(profile);
    side.unmatched.resize(side.lines.size());
    std::iota(side.unmatched.begin(), side.unmatched.end(), 0);
    side.match_of_function.resize(profile.functions.size(), no_index);
    for (Index i = 0; i < functions.size(); ++i) {
        if (functions[i].*which != no_index) {
            side.match_of_function[functions[i].*which] = i;
        }
    }
    return side;
}

std::string text_key(Side& side, Index index) {
    const Line& line = side.lines[index];
    const std::string_view text = trimmed(side.sources.line(line.file, line.line));
    return text.empty() ? "" : fmt::format("{} {}", side.match_of_function[line.function], text);
}

/// An edited line keeps its place among its neighbours, so this keys each line by its distance
/// from the nearest paired line of its function, above it or below it.
std::vector<std::string> neighbour_keys(const Side& side, const Pairs& pairs,
                                        Index FunctionMatch::*which, bool upwards) {
    const auto count = static_cast<Index>(side.lines.size());
    std::vector<Index> pair_of_line(count, no_index);
    for (Index i = 0; i < pairs.size(); ++i) {
        pair_of_line[pairs[i].*which] = i;
    }
    std::vector<Index> neighbours(side.profile.functions.size(), no_index);
    std::vector<std::string> keys(count);
    for (Index step = 0; step < count; ++step) {
        const Index i = upwards ? step : count - 1 - step;
        Index& neighbour = neighbours[side.lines[i].function];
        if (pair_of_line[i] != no_index) {
            neighbour = i;
        } else if (neighbour != no_index) {
            keys[i] = fmt::format("{} {}", pair_of_line[neighbour],
                                  std::int64_t{side.lines[i].line} - side.lines[neighbour].line);
        }
    }
    return keys;
}

std::string distance_key(Side& side, Index index) {
    const Line& line = side.lines[index];
    return fmt::format("{} {}", side.match_of_function[line.function],
                       std::int64_t{line.line} - side.profile.functions[line.function].line);
}

} // namespace

std::vector<FunctionMatch> match_functions(const Profile& before, const Profile& after) {
    Side old_side = functions_of(before);
    Side new_side = functions_of(after);
    Pairs pairs;
    // From the surest evidence to the weakest: the two runs may be of different checkouts.
    for (const Place place : {Place::path, Place::base_name, Place::anywhere}) {
        for (const bool with_text : {true, false}) {
            pair_by(old_side, new_side, pairs, [&](Side& side, Index index) {
                return function_key(side, index, place, with_text);
            });
        }
    }
    add_unmatched(old_side, new_side, pairs);
    return pairs;
}

std::vector<LineMatch> match_lines(const Profile& before, const Profile& after,
                                   const std::vector<FunctionMatch>& functions) {
    Side old_side = lines_of(before, functions, &FunctionMatch::before);
    Side new_side = lines_of(after, functions, &FunctionMatch::after);
    Pairs pairs;
    pair_by(old_side, new_side, pairs, text_key);
    for (const bool upwards : {true, false}) {
        const auto old_keys = neighbour_keys(old_side, pairs, &FunctionMatch::before, upwards);
        const auto new_keys = neighbour_keys(new_side, pairs, &FunctionMatch::after, upwards);
        pair_by(old_side, new_side, pairs, [&](const Side& side, Index index) {
            return (&side == &old_side ? old_keys : new_keys)[index];
        });
    }
    pair_by(old_side, new_side, pairs, distance_key);
    add_unmatched(old_side, new_side, pairs);

    const auto line_of = [](const Side& side, Index index) {
        return index == no_index ? std::nullopt : std::optional(side.lines[index]);
    };
    std::vector<LineMatch> lines;
    lines.reserve(pairs.size());
    for (const auto& pair : pairs) {
        lines.push_back({line_of(old_side, pair.before), line_of(new_side, pair.after)});
    }
    return lines;
}

} // namespace opscope::reports
