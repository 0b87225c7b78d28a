#include "reports/exports/stack_lines.hpp"

#include "reports/stacks.hpp"
#include "reports/trust.hpp"

#include <algorithm>

namespace opscope::reports {
namespace {

/// So many paths of a function get a part of every line. The cheaper ones take lines whole, or an
/// export would grow as paths times lines.
constexpr std::size_t proportional_paths = 16;

__extension__ using Product = unsigned __int128;

struct Path {
    std::size_t stack;
    Cost self;
};

/// Moves `wanted` from the lines of `stock` to the same lines of `taken`. The last of `taken`,
/// which has none in stock, makes up any shortfall.
void take(std::vector<Line>& stock, std::vector<Line>& taken, Metric metric, std::uint64_t wanted,
          bool in_proportion) {
    std::uint64_t left = 0;
    for (const Line& line : stock) {
        left += line.self[metric];
    }
    for (std::size_t i = 0; i < stock.size() && wanted != 0; ++i) {
        std::uint64_t& held = stock[i].self[metric];
        const auto part = in_proportion && wanted < left
                              ? static_cast<std::uint64_t>(Product{held} * wanted / left)
                              : std::min(held, wanted);
        left -= held;
        held -= part;
        wanted -= part;
        taken[i].self[metric] = part;
    }
    taken.back().self[metric] = wanted;
}

std::vector<Line> lines_of_path(std::vector<Line>& stock, const Line& first, const Cost& self,
                                bool in_proportion) {
    std::vector<Line> taken;
    taken.reserve(stock.size() + 1);
    for (const Line& line : stock) {
        taken.push_back({line.file, line.line, line.function, 0, {}});
    }
    taken.push_back(first);
    for (const MetricRow& metric : metrics) {
        take(stock, taken, metric.id, self[metric.id], in_proportion);
    }
    std::erase_if(taken, [](const Line& line) { return line.self == Cost{}; });
    taken.shrink_to_fit();
    return taken;
}

} // namespace

std::vector<std::vector<Line>> lines_of_stacks(const Profile& profile) {
    std::vector<std::vector<Line>> stocks(profile.functions.size());
    for (const Line& line : by_line_and_function(profile)) {
        stocks[line.function].push_back(line);
    }
    std::vector<std::vector<Path>> paths(profile.functions.size() + 1);
    std::size_t stacks = 0;
    for_each_stack(profile, [&](std::span<const Index> stack, const profile::Node& node) {
        paths[stack.back()].push_back({stacks++, node.self});
    });

    const Metric metric = metric_of(profile);
    std::vector<std::vector<Line>> lines(stacks);
    for (Index function = 0; function < stocks.size(); ++function) {
        const profile::Function& defined = profile.functions[function];
        const Line first{defined.file, defined.line, function, 0, {}};
        std::ranges::stable_sort(paths[function], std::greater{}, [&](const Path& path) {
            return std::pair(path.self[metric], path.self[Metric::ops]);
        });
        for (std::size_t rank = 0; const Path& path : paths[function]) {
            lines[path.stack] =
                lines_of_path(stocks[function], first, path.self, rank++ < proportional_paths);
        }
    }
    return lines;
}

} // namespace opscope::reports
