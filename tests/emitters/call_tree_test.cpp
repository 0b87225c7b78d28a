#include "emitters/call_tree.hpp"
#include "tests/emitters/memory_sink.hpp"

#include <doctest/doctest.h>

using namespace opscope;
using totals::CallTree;

namespace {

struct Tree {
    CallTree::Node& at(std::initializer_list<std::uint32_t> path) {
        CallTree::Node* node = &tree.root();
        for (const std::uint32_t function : path) {
            node = &tree.child(*node, function);
        }
        return *node;
    }

    MemorySink sink;
    ChunkFile file{sink};
    totals::RecordArena arena{file, ThreadId{}};
    CallTree tree{arena};
};

} // namespace

TEST_CASE_FIXTURE(Tree, "recursion folds only where the path keeps its functions") {
    CHECK(&at({1, 2, 2, 2}) == &at({1, 2}));
    // Folding onto the first 2 would take the time from 3, which is still on the stack.
    CHECK(&at({1, 2, 3, 2}) != &at({1, 2}));
    CHECK(&at({1, 2, 3, 2, 3}) == &at({1, 2, 3}));
    CHECK(&at({1, 2, 3, 2, 3, 2}) == &at({1, 2, 3, 2}));
}

TEST_CASE_FIXTURE(Tree, "a path that is too deep ends in one truncated node") {
    CallTree::Node* node = &tree.root();
    for (std::uint32_t function = 1; function <= 2 * CallTree::max_depth; ++function) {
        node = &tree.child(*node, function);
    }
    CHECK(node->function == 0);
    CHECK(node->parent->function == CallTree::max_depth);
}

TEST_CASE_FIXTURE(Tree, "a full tree keeps its nodes and truncates new ones") {
    for (std::uint32_t function = 1; function <= CallTree::max_nodes; ++function) {
        at({function});
    }
    CHECK(at({7}).function == 7);
    CHECK(at({7, 8}).function == 0);
    CHECK(&at({7, 9, 10}) == &at({7, 8}));
}
