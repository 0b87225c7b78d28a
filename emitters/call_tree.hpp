// The calling-context tree, kept to a bounded size.
#pragma once

#include "emitters/record_arena.hpp"
#include "lineinfo/hash.hpp"

#include <tsl/robin_map.h>

#include <deque>

namespace opscope::totals {

class CallTree {
public:
    static constexpr std::size_t max_nodes = 100'000;
    static constexpr std::uint32_t max_depth = 512;

    struct Node {
        NodeRecord* record;
        Node* parent;
        std::uint32_t number;
        std::uint32_t function; ///< 0 in the root and in `[truncated]` nodes.
        std::uint32_t depth;
        std::uint32_t distinct; ///< How many different functions are on the path to here.
    };

    explicit CallTree(RecordArena& arena) : arena_(arena) {}

    /// Stands for no frame at all, and is not stored.
    Node& root() { return root_; }

    /// The node for a call of `function` under `parent`. A recursive call folds onto an ancestor
    /// whose path holds the same functions, which leaves every function's inclusive cost as it
    /// was. Past the limits, the answer is a `[truncated]` child of `parent`. `via` is empty unless
    /// a native makes the call.
    Node& child(Node& parent, std::uint32_t function, Origin via = {});

private:
    Node& place(Node& parent, std::uint32_t function, Origin via);
    Node& add(Node& parent, std::uint32_t function, std::uint32_t distinct, Origin via = {});

    RecordArena& arena_;
    NodeRecord root_record_{};
    Node root_{&root_record_, nullptr, 0, 0, 0, 0};
    std::deque<Node> nodes_;
    tsl::robin_map<Words<2>, Node*, WordsHash, WordsEqual> children_;
};

} // namespace opscope::totals
