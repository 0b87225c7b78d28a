#include "profile/read/container/tree_reader.hpp"

namespace opscope::profile {

Index TreeReader::place_of(std::uint32_t node, Native native) {
    const Index own = numbered_[node - 1];
    if (native.native == no_index) {
        return own;
    }
    const auto [found, is_new] =
        natives_.try_emplace({own, native.native, native.site}, static_cast<Index>(nodes_.size()));
    if (is_new) {
        nodes_.push_back({own, nodes_[own].function, 0, {}, native.native, native.site});
    }
    return found->second;
}

void TreeReader::add_node(std::uint32_t parent, Native via, Node node) {
    node.parent = parent == 0 ? no_index : place_of(parent, via);
    numbered_.push_back(static_cast<Index>(nodes_.size()));
    nodes_.push_back(node);
}

void TreeReader::add_native(std::uint32_t node, Native native, std::uint64_t calls,
                            const Cost& cost) {
    Node& added = nodes_[place_of(node, native)];
    Cost& callers = cost_of(node, {});
    const Cost moved = cost.at_most(callers);
    callers -= moved;
    added.self += moved;
    added.calls += calls;
}

void TreeReader::finish(Builder& builder, Cost total) {
    std::vector<Index> placed;
    placed.reserve(nodes_.size());
    for (Node node : nodes_) {
        node.self = node.self.at_most(total);
        total -= node.self;
        node.parent = node.parent == no_index ? no_index : placed[node.parent];
        placed.push_back(builder.add(node));
    }
}

} // namespace opscope::profile
