// A dispatch table serves every instance of the VM in the process. This tells the stubs which
// instances are being recorded, so that the others need not call out at every op.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace opscope {

/// It holds hashes, so now and then it lets another instance through. Any thread may change it.
class InstanceFilter {
public:
    // An instance's place among the `counts` is the top bits of a 32-bit product.
    static constexpr std::uint32_t multiplier = 0x61c88647;
    static constexpr int shift = 20;

    /// The `state` of a dispatch has the address of its instance this many bytes into it.
    constexpr explicit InstanceFilter(std::size_t offset) : offset_(offset) {}

    void add(const void* instance) { ++count_of(instance); }
    void remove(const void* instance) { --count_of(instance); }

    std::size_t offset() const { return offset_; }
    /// Of 16 bits each, for machine code.
    const void* counts() const { return counts_.data(); }

private:
    std::atomic<std::uint16_t>& count_of(const void* instance) {
        const auto low = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(instance));
        return counts_[low * multiplier >> shift];
    }

    std::size_t offset_;
    std::array<std::atomic<std::uint16_t>, 1 << (32 - shift)> counts_{};
};

} // namespace opscope
