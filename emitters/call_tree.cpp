#include "emitters/call_tree.hpp"

namespace opscope::totals {

CallTree::Node& CallTree::child(Node& parent, std::uint32_t function, Origin via) {
    if (parent.function == 0 && &parent != &root_) {
        return parent;
    }
    const Words<2> key{std::uint64_t{parent.number} << 32 | function,
                       std::uint64_t{via.site} << 32 | via.native};
    if (const auto found = children_.find(key); found != children_.end()) {
        return *found->second;
    }
    Node& placed = function == 0 ? add(parent, 0, parent.distinct) : place(parent, function, via);
    return *(children_[key] = &placed);
}

CallTree::Node& CallTree::place(Node& parent, std::uint32_t function, Origin via) {
    Node* ancestor = &parent;
    while (ancestor && ancestor->function != function) {
        ancestor = ancestor->parent;
    }
    if (ancestor && ancestor->distinct == parent.distinct) {
        return *ancestor;
    }
    if (nodes_.size() >= max_nodes || parent.depth >= max_depth) {
        return child(parent, 0);
    }
    return add(parent, function, parent.distinct + (ancestor ? 0 : 1), via);
}

CallTree::Node& CallTree::add(Node& parent, std::uint32_t function, std::uint32_t distinct,
                              Origin via) {
    const NodeRecord blank{{}, {}, 0, parent.number, function};
    NodeRecord& record = via.native == 0 ? arena_.add(blank) : arena_.add_with(blank, via);
    const auto number = static_cast<std::uint32_t>(nodes_.size() + 1);
    return nodes_.emplace_back(
        Node{&record, &parent, number, function, parent.depth + 1, distinct});
}

} // namespace opscope::totals
