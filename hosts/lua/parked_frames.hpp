// Keeps the frames of a deep coroutine between resumes, so that a resume need not push them all.
#pragma once

#include "hosts/lua/vm.hpp"
#include "lineinfo/site.hpp"

#include <unordered_set>
#include <vector>

namespace opscope::lua {

/// Frames are numbered from 1, the outermost first. Each has a *path*: the frames under it, less
/// every round of a recursion that brought no new function. The call tree folds such rounds in the
/// same way, and inclusive cost is kept on a function's first frame. So a recorder that is shown
/// only the path records the same, and a path does not grow with the depth of a recursion.
class ParkedFrames {
public:
    using Number = std::uint32_t;

    struct Frame {
        const Call* call; ///< Compared only, until it is known to be alive.
        const Proto* proto;
        Function* function;
        const Instruction* last; ///< Its latest op.
        Number under = 0;        ///< The frame before it on its path.
        Number functions = 0;    ///< How many different ones are in the frames up to this.
    };

    Number size() const { return static_cast<Number>(frames_.size()); }
    Frame& operator[](Number number) { return frames_[number - 1]; }

    void push(Frame frame);
    void pop_to(Number number);

    /// The frame of `call`, at or under `from`; 0 if it has none.
    Number find(const Call& call, Number from);
    /// The outermost first, and `number` last.
    const std::vector<Number>& path_to(Number number);

private:
    Number functions_up_to(Number number) { return number == 0 ? 0 : (*this)[number].functions; }

    std::vector<Frame> frames_;
    std::unordered_set<const Function*> functions_;
    std::vector<Number> path_;
};

} // namespace opscope::lua
