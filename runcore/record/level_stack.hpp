// One thread's nested runloops, each with the op that it interrupted.
#pragma once

#include "runcore/record/op_meter.hpp"

#include <boost/container/vector.hpp>

namespace opscope {

struct Level {
    /// The runloop's address on the C stack. It is 0 for a hook host's level, which ends with the
    /// frame above `depth`.
    std::uintptr_t stack = 0;
    std::size_t depth = 0; ///< The fewest frames that there have been since it began.
    Site* site = nullptr;  ///< Where the frame at `depth` was then; null if that frame is gone.
    Pc pending_pc = nullptr;
    InterruptedOp op{};
};

class LevelStack {
public:
    std::size_t size() const { return levels_.size(); }
    bool empty() const { return levels_.empty(); }

    /// The top level's `depth`. Frames above it can be popped without a thought for levels.
    std::size_t floor() const { return floor_; }
    bool top_ends_with_frame() const { return !empty() && levels_.back().stack == 0; }
    /// How many runloops the dispatch wrapper is in; 0 under a hook.
    std::size_t runloops() const { return top_ends_with_frame() ? 0 : size(); }

    void push(const Level& level) {
        levels_.push_back(level);
        floor_ = level.depth;
    }

    Level pop() {
        const Level level = levels_.back();
        levels_.pop_back();
        floor_ = empty() ? 0 : levels_.back().depth;
        return level;
    }

    void clear() {
        levels_.clear();
        floor_ = 0;
    }

    /// How many levels are still alive, given a new runloop at `stack`. The C stack grows down, so
    /// a level at that address or below it has been left by longjmp.
    std::size_t alive_beneath(std::uintptr_t stack) const {
        std::size_t alive = size();
        while (alive > 0 && levels_[alive - 1].stack != 0 && levels_[alive - 1].stack <= stack) {
            --alive;
        }
        return alive;
    }

    void move_top_to(std::uintptr_t stack) { levels_.back().stack = stack; }
    /// No new runloop will show the first level to be dead.
    void keep_first_alive() {
        if (!empty()) {
            levels_.front().stack = UINTPTR_MAX;
        }
    }

    /// Calls `visit` for each level that began in the frame at `depth`, the newest first. That
    /// frame is about to be popped, so those levels then stand on the one under it.
    template <class Visit>
    void lower_from(std::size_t depth, Visit visit) {
        for (auto level = levels_.rbegin(); level != levels_.rend() && level->depth == depth;
             ++level) {
            visit(*level);
            floor_ = --level->depth;
        }
    }

    /// From the newest to the oldest.
    auto begin() { return levels_.rbegin(); }
    auto end() { return levels_.rend(); }

private:
    std::size_t floor_ = 0;
    boost::container::vector<Level> levels_;
};

} // namespace opscope
