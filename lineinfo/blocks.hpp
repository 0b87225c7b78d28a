// Items that never move, side by side in order of first use, which is much the order of later use.
#pragma once

#include <algorithm>
#include <vector>

namespace opscope {

template <class Item>
class Blocks {
public:
    Item& add() {
        if (size_++ % block_size == 0) {
            blocks_.emplace_back().reserve(block_size);
        }
        return blocks_.back().emplace_back();
    }

    std::size_t size() const { return size_; }

    template <class Visit>
    void for_each(Visit visit) {
        for (auto& block : blocks_) {
            std::ranges::for_each(block, visit);
        }
    }

private:
    static constexpr std::size_t block_size = 256;
    std::vector<std::vector<Item>> blocks_;
    std::size_t size_ = 0;
};

} // namespace opscope
