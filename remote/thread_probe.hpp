// Looks at one thread of another process: whether it is running, and at its stack.
#pragma once

#include "remote/block_cache.hpp"
#include "remote/core_visitor.hpp"
#include "remote/interpreter.hpp"

namespace opscope::remote {

class ThreadProbe {
public:
    enum class Outcome : std::uint8_t {
        read,
        unchanged, ///< It was waiting at the last look, and has not run since.
        unreadable,
        gone,
    };

    ThreadProbe(Interpreter& interpreter, const VmThread& thread);

    /// The thread's id as we see it, which is another in a container.
    [[nodiscard]] pid_t id() const { return id_; }

    /// Reads the stack, and tries up to `attempts` times if it changes meanwhile.
    Outcome look(CoreVisitor& visitor, int attempts);

    // What the last look saw.
    [[nodiscard]] const Stat& stat() const { return stat_; }
    [[nodiscard]] bool is_truncated() const { return stack_.is_truncated; }
    /// Valid until the next look at any thread of the process.
    [[nodiscard]] const std::vector<Frame>& frames() const { return frames_; }

    /// How many stacks have changed while they were read, since this was last asked.
    std::uint64_t take_discarded() { return std::exchange(discarded_, 0); }

private:
    bool has_run();
    [[nodiscard]] bool counts_turns() const;
    bool read_stat();
    void copy_stack();
    bool copy_whole_stack();
    bool describe();

    Interpreter& interpreter_;
    const void* state_;
    pid_t id_;
    OwnedFd stat_file_;
    OwnedFd schedule_file_;
    std::string turns_; ///< It changes whenever the thread gets a core.
    Stat stat_;
    bool is_known_to_wait_ = false; ///< The last look found it waiting, and read its stack.
    bool was_still_ = false;        ///< It did not run while its stack was copied.
    BlockCache memory_;             ///< As it was when the stack was copied.
    BlockCache later_memory_;       ///< What else it takes to describe that.
    RawStack stack_;
    std::vector<Frame> frames_;
    std::uint64_t discarded_ = 0;
};

} // namespace opscope::remote
