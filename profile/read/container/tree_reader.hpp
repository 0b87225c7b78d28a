// Gathers one thread's call tree from its records: the nodes, and the natives that they call.
#pragma once

#include "profile/builder.hpp"

#include <map>

namespace opscope::profile {

/// Nodes are known by their numbers in the file, which the caller has checked.
class TreeReader {
public:
    /// A native and the site that calls it, as rows of the profile. `no_index` if there is none.
    struct Native {
        Index native = no_index;
        Index site = no_index;
    };

    /// How many node records there have been.
    [[nodiscard]] std::size_t size() const { return numbered_.size(); }

    /// The next record. `parent` may be 0. Its cost includes that of its natives.
    void add_node(std::uint32_t parent, Native via, Node node);
    /// Moves as much of `cost` as the node has to its native.
    void add_native(std::uint32_t node, Native native, std::uint64_t calls, const Cost& cost);
    /// The self cost of the node, or of its native if there is one.
    Cost& cost_of(std::uint32_t node, Native native) { return nodes_[place_of(node, native)].self; }

    /// Adds the nodes, cut down to cost no more than `total`.
    void finish(Builder& builder, Cost total);

private:
    Index place_of(std::uint32_t node, Native native);

    std::vector<Node> nodes_; ///< `parent` indexes these.
    std::vector<Index> numbered_;
    std::map<std::tuple<Index, Index, Index>, Index> natives_;
};

} // namespace opscope::profile
