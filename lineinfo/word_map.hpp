// A hash map from an address, or any word but 0, for the tables that have an entry for every op.
#pragma once

#include "lineinfo/blocks.hpp"
#include "lineinfo/hash.hpp"

#include <utility>

namespace opscope {

/// A short program's overhead is mostly the pages that these tables touch for the first time. An
/// open-addressed map copies all its entries into fresh ones as it grows, and touches four times as
/// many. Here an entry never moves, and only the heads of the chains are laid out anew.
template <class Value>
class WordMap {
public:
    /// Keys that are close get chains that are close too, which spares cache misses. Keys should
    /// mostly be at least `2^grain` apart.
    explicit WordMap(int grain = 0) : grain_(grain) {}

    Value* find(std::uintptr_t key) const {
        Node* node = heads_[chain_of(key)];
        while (node && node->key != key) {
            node = node->next;
        }
        return node ? &node->value : nullptr;
    }

    /// Adds a value-initialised entry if there is none.
    Value& operator[](std::uintptr_t key) {
        Value* found = find(key);
        return found ? *found : add(key);
    }

    bool erase(std::uintptr_t key) {
        Node** link = &heads_[chain_of(key)];
        while (*link && (*link)->key != key) {
            link = &(*link)->next;
        }
        Node* node = *link;
        if (node) {
            *link = node->next;
            *node = Node{.next = std::exchange(spare_, node)};
        }
        return node != nullptr;
    }

    void clear() { *this = WordMap(grain_); }

    /// How many entries it has held at most.
    std::size_t capacity() const { return nodes_.size(); }

    template <class Visit>
    void for_each(Visit visit) {
        nodes_.for_each([&](Node& node) {
            if (node.key != 0) {
                visit(node.value);
            }
        });
    }

private:
    // NOLINTNEXTLINE(bugprone-exception-escape): moving it throws only if moving a `Value` does.
    struct Node {
        std::uintptr_t key = 0; ///< 0 in a spare one.
        Node* next = nullptr;
        Value value{};
    };

    static constexpr int neighbour_bits = 6;

    std::size_t chain_of(std::uintptr_t key) const {
        const std::uintptr_t place = key >> grain_;
        return (place + ((place >> neighbour_bits) * hash_multiplier >> 32)) & mask_;
    }

    void link(Node& node) { node.next = std::exchange(heads_[chain_of(node.key)], &node); }

    Value& add(std::uintptr_t key) {
        if (!spare_ && nodes_.size() >= heads_.size()) {
            heads_.assign(heads_.size() * 4, nullptr);
            mask_ = heads_.size() - 1;
            nodes_.for_each([this](Node& node) { link(node); });
        }
        Node& node = spare_ ? *std::exchange(spare_, spare_->next) : nodes_.add();
        node.key = key;
        link(node);
        return node.value;
    }

    std::vector<Node*> heads_ = std::vector<Node*>(64);
    std::size_t mask_ = heads_.size() - 1;
    int grain_;
    Blocks<Node> nodes_;
    Node* spare_ = nullptr;
};

} // namespace opscope
