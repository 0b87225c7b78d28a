// A sequence whose items never move. They lie in memory in the order in which they were added,
// which is roughly the order in which the program will use them again.
#pragma once

#include <algorithm>
#include <vector>

namespace opscope {

/// Not `boost::container::deque`: with the same block size, it adds about 2% to the instructions
/// and the page faults that recording a short Perl program costs.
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
