// Copies of the blocks of memory that a walk reads. A system call takes far longer than a copy, and
// one walk of a stack reads nearly the same blocks as the last, so one call fetches them all.
#pragma once

#include "remote/memory.hpp"

#include <cstring>
#include <map>

namespace opscope::remote {

class BlockCache final : public Memory {
public:
    explicit BlockCache(const Memory& source) : source_(source) {}

    /// Fetches anew the blocks that were read since the last time, and forgets the others.
    void refresh() {
        std::erase_if(blocks_, [](const auto& entry) { return !entry.second.was_read; });
        transfers_.clear();
        for (auto& [start, block] : blocks_) {
            block.was_read = false;
            transfers_.push_back({block.bytes.data(), at_offset<char>(nullptr, start), block_size});
        }
        for (std::size_t i = source_.transfer(transfers_); i < transfers_.size(); ++i) {
            blocks_.erase(word(transfers_[i].from));
        }
        fallback_ = nullptr;
    }

    [[nodiscard]] std::size_t size() const { return blocks_.size(); }

    /// Freezes this cache until the next `refresh`: a block that it lacks is read from `other`.
    void fall_back_on(const Memory& other) { fallback_ = &other; }

    [[nodiscard]] std::size_t transfer(std::span<const Transfer> transfers) const override {
        return std::ranges::find_if(transfers, [&](const Transfer& each) { return !serve(each); }) -
               transfers.begin();
    }

private:
    static constexpr std::size_t block_size = 1024;
    static constexpr std::size_t most_blocks = 16384;

    struct Block {
        std::array<char, block_size> bytes;
        bool was_read;
    };

    bool serve(const Transfer& wanted) const {
        char* to = static_cast<char*>(wanted.to);
        for (std::size_t done = 0; done < wanted.size;) {
            const std::uintptr_t from = word(wanted.from) + done;
            const std::size_t offset = from % block_size;
            const Block* block = block_at(from - offset);
            if (!block) {
                return (fallback_ ? *fallback_ : source_)
                    .copy(to + done, at_offset<char>(nullptr, from), wanted.size - done);
            }
            const std::size_t size = std::min(wanted.size - done, block_size - offset);
            std::memcpy(to + done, &block->bytes[offset], size);
            done += size;
        }
        return true;
    }

    const Block* block_at(std::uintptr_t start) const {
        auto found = blocks_.find(start);
        if (found == blocks_.end()) {
            if (fallback_ || blocks_.size() >= most_blocks) {
                return nullptr;
            }
            found = blocks_.try_emplace(start).first;
            if (!source_.copy(&found->second.bytes, at_offset<char>(nullptr, start), block_size)) {
                blocks_.erase(found);
                return nullptr;
            }
        }
        found->second.was_read |= fallback_ == nullptr;
        return &found->second;
    }

    const Memory& source_;
    /// By address, so that `refresh` fetches neighbouring blocks as one range.
    mutable std::map<std::uintptr_t, Block> blocks_;
    std::vector<Transfer> transfers_;
    const Memory* fallback_ = nullptr;
};

} // namespace opscope::remote
