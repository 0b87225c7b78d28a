#include "reports/compare/match.hpp"

#include "reports/sources.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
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
    std::vector<bool> unchanged{}; ///< For each file, whether the other profile has its text too.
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
    std::ranges::stable_sort(side.unmatched, {}, [&](Index i) {
        return std::pair(profile.functions[i].line, profile.functions[i].variant);
    });
    return side;
}

Side lines_of(const Profile& profile, const Pairs& functions, Index FunctionMatch::*which) {
    Side side{profile};
    side.lines = by_line_and_function(profile, true);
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

std::vector<bool> texts_shared(const Profile& profile, const Profile& other) {
    std::unordered_set<std::string_view> texts;
    for (const profile::File& file : other.files) {
        texts.insert(file.source);
    }
    std::vector<bool> shared;
    shared.reserve(profile.files.size());
    for (const profile::File& file : profile.files) {
        shared.push_back(!file.source.empty() && texts.contains(file.source));
    }
    return shared;
}

std::string text_key(Side& side, Index index) {
    const Line& line = side.lines[index];
    const std::string_view text = trimmed(side.sources.line(line.file, line.line));
    return text.empty() ? "" : fmt::format("{} {}", side.match_of_function[line.function], text);
}

/// The same, for lines whose text comes more than once in their function: with that of `context`
/// lines on each side, and how often all that has come before, whether or not it ran there.
std::string twin_key(Side& side, Index index, std::uint32_t context) {
    constexpr std::uint32_t longest_function = 5000;
    const Line& line = side.lines[index];
    const profile::Function& function = side.profile.functions[line.function];
    const auto text = [&](std::uint32_t number) {
        return trimmed(side.sources.line(line.file, number));
    };
    const auto is_twin = [&](std::uint32_t number) {
        return text(number) == text(line.line) &&
               text(number - context) == text(line.line - context) &&
               text(number + context) == text(line.line + context);
    };
    std::uint32_t first = function.file == line.file ? function.line : 0;
    first = std::max(first, line.line - std::min(line.line, longest_function));
    std::size_t before = 0;
    for (std::uint32_t number = first; number < line.line && !text(line.line).empty(); ++number) {
        before += is_twin(number) ? 1 : 0;
    }
    const std::string key = text_key(side, index);
    return key.empty() ? ""
                       : fmt::format("{}\n{}\n{}\n{}", key, text(line.line - context),
                                     text(line.line + context), before);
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
    old_side.unchanged = texts_shared(before, after);
    new_side.unchanged = texts_shared(after, before);
    Pairs pairs;
    for (const std::uint32_t context : {1, 0}) {
        pair_by(old_side, new_side, pairs,
                [&](Side& side, Index index) { return twin_key(side, index, context); });
    }
    // In a file that is the same, a line that is left over has no other place.
    pair_by(old_side, new_side, pairs, [&](Side& side, Index index) {
        return side.unchanged[side.lines[index].file] ? "" : text_key(side, index);
    });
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
