// A stack of frames, which every call pushes onto and every op may look at.
#pragma once

#include <boost/container/vector.hpp>

namespace opscope {

/// Empty frames lie under the first, so `top` and `under_top` need no check. A frame is written
/// where it will stay: one that is built elsewhere and copied in wider words stalls the processor.
template <class Frame>
class Stack {
public:
    Stack() = default;
    Stack(const Stack&) = delete;
    Stack& operator=(const Stack&) = delete;

    std::size_t depth() const { return static_cast<std::size_t>(top_ - ground_); }
    bool empty() const { return top_ == ground_; }

    Frame& top() const { return *top_; }
    Frame& under_top() const { return top_[-1]; }
    /// The frame that is on top at `depth`.
    Frame& at(std::size_t depth) const { return ground_[depth]; }

    Frame* begin() const { return ground_ + 1; }
    Frame* end() const { return top_ + 1; }

    /// For a reader in another process: where the pointers behind `at(0)` and `top` are.
    std::pair<const Frame* const*, const Frame* const*> addresses() const {
        return {&ground_, &top_};
    }

    bool has_room() const { return top_ != last_; }

    /// The new top frame, for the caller to fill in whole. With `HasRoom`, the caller has checked.
    template <bool HasRoom = false>
    [[gnu::always_inline]] Frame& push() {
        if (!HasRoom && top_ == last_) [[unlikely]] {
            grow();
        }
        return *++top_;
    }

    void pop() { --top_; }
    void pop_to(std::size_t depth) { top_ = ground_ + depth; }

private:
    [[gnu::noinline, gnu::cold]] void grow() {
        const std::size_t kept = depth();
        room_.resize(2 * room_.size());
        ground_ = &room_[1];
        last_ = &room_.back();
        pop_to(kept);
    }

    boost::container::vector<Frame> room_ = boost::container::vector<Frame>(32);
    Frame* ground_ = &room_[1];
    Frame* top_ = ground_;
    Frame* last_ = &room_.back();
};

} // namespace opscope
