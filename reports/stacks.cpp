#include "reports/stacks.hpp"

#include "reports/scope.hpp"
#include "reports/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>

namespace opscope::reports {

void for_each_stack(const Profile& profile, const StackVisitor& visit) {
    const auto truncated = static_cast<Index>(profile.functions.size());
    if (profile.tree.empty()) {
        for (Index i = 0; i < truncated; ++i) {
            const profile::Function& function = profile.functions[i];
            visit(std::array{i}, {no_index, i, function.calls, function.self});
        }
        return;
    }
    Cost seen;
    std::vector<Index> stack;
    for (Index end = 0; end < profile.tree.size(); ++end) {
        stack.clear();
        for (Index node = end; node != no_index; node = profile.tree[node].parent) {
            stack.push_back(std::min(profile.tree[node].function, truncated));
        }
        std::ranges::reverse(stack);
        visit(stack, profile.tree[end]);
        seen += profile.tree[end].self;
    }
    if (seen != profile.total) {
        Cost rest = profile.total;
        rest -= seen;
        visit(std::array{truncated}, {.self = rest});
    }
}

std::vector<std::string> function_labels(const Profile& profile,
                                         std::string (*spell)(std::string text)) {
    const auto spelled = [&](const std::string& text) { return spell ? spell(text) : text; };
    std::vector<std::string> labels;
    std::unordered_map<std::string, std::size_t> uses;
    for (const profile::Function& function : profile.functions) {
        labels.push_back(spelled(function.name.empty() ? "[unnamed]" : marked_name(function)));
        ++uses[labels.back()];
    }
    std::unordered_map<std::string, std::size_t> ranks; // Among those that share a place too.
    for (std::size_t i = 0; i < labels.size(); ++i) {
        if (uses[labels[i]] == 1) {
            continue;
        }
        const profile::Function& function = profile.functions[i];
        const std::string placed = spelled(fmt::format(
            "{} ({}:{})", labels[i], printable(profile.files[function.file].name), function.line));
        labels[i] = placed;
        while (!uses.try_emplace(labels[i], 1).second) {
            labels[i] = fmt::format("{} #{}", placed, ++ranks[placed] + 1);
        }
    }
    labels.emplace_back("[truncated]");
    return labels;
}

} // namespace opscope::reports
