// Records one thread: follows its ops, frames and levels, and charges its time to them.
#pragma once

#include "emitters/totals.hpp"
#include "lineinfo/catalog.hpp"
#include "lineinfo/site_cache.hpp"
#include "runcore/clock.hpp"
#include "runcore/host.hpp"
#include "runcore/mailbox.hpp"

namespace opscope {

class Session;

/// What the recorder does at each op. A hot loop is compiled once for each.
enum class Gear : std::uint8_t {
    off,
    stream, ///< Mode `timed`, into any emitter but totals.
    timed,
    count,
    mixed,
    calls,
    sample,
};

/// A host's name for a frame; 0 is no frame.
using FrameKey = std::uintptr_t;

/// The gear changes only in `poll`, and in what says that it polls. Frames and levels are followed
/// in every gear. An op is open from `begin_op` until `end_op` or the next change of frames; time
/// in which none is open goes to the next.
class Recorder final : public Stopwatch {
public:
    Recorder(Session& session, Clock clock);

    Session& session() const { return session_; }
    Gear gear() const { return gear_; }

    /// Acts on what other threads have asked: takes a sample, starts, stops, renews after a fork.
    void poll() {
        if (needs_poll()) [[unlikely]] {
            read_mail();
        }
    }
    bool needs_poll() const { return mailbox_.flags() != 0; }

    // Functions.

    Function& function(const FunctionInfo& info);

    /// The function that the VM keeps at `code`; `define` returns it the first time.
    template <class Define>
    Function& function_at(Pc code, Define define) {
        Function* found = cache_.find_function(code);
        if (!found) [[unlikely]] {
            const Untimed untimed(this);
            found = &define();
            cache_.insert(code, *found);
        }
        return *found;
    }

    Function* known_function(Pc code) { return cache_.find_function(code); }
    /// Whether `pc` is a site of the top frame's function, and has not been forgotten since.
    bool knows(Pc pc) { return cache_.find(*site_, pc) != nullptr; }

    /// The pcs and functions in [begin, begin + size) are being freed. It reaches all threads.
    void forget(Pc begin, std::size_t size);

    // Ops.

    /// For a hook before each op: polls, ends the last op and begins the one at `pc`.
    [[gnu::always_inline]] void step(Pc pc);

    /// The two halves of `step`, for a loop that knows the gear to be `G`.
    template <Gear G>
    [[gnu::always_inline]] void begin_op(Pc pc);
    template <Gear G>
    [[gnu::always_inline]] void end_op();

    /// Ends the last op and counts one that the VM ran unseen: it has no time of its own.
    template <Gear G>
    [[gnu::always_inline]] void pass(Pc pc);

    /// Says where the top frame is without counting an op, to place a call or a sample.
    void locate(Pc pc) { unresolved_ = pc; }

    /// The top frame's current op; its function's `entry` if it has run none.
    const Site& site() const { return *site_; }

    /// The current op left its fast path. It counts once per execution.
    void escape();

    /// The time between these is charged to no op.
    void pause() override;
    void resume() override;
    /// The same, for a wait that the program asks to leave out: samples that fall in it go too.
    void block();
    void unblock();

    /// Puts what has been recorded where the death of the process cannot lose it.
    void flush();

    // Frames.

    std::size_t depth() const { return frames_.size(); }
    FrameKey key_at(std::size_t index) const { return frames_[index].key; }
    Function& function_in(std::size_t index) const { return *frames_[index].function; }

    /// The depth at which `frame` is on top; 0 if it is not on the stack.
    std::size_t depth_of(FrameKey frame) const {
        std::size_t found = frames_.size();
        while (found > 0 && frames_[found - 1].key != frame) {
            --found;
        }
        return found;
    }

    [[gnu::always_inline]] void push(FrameKey frame, Function& function,
                                     Entry entry = Entry::start);
    [[gnu::always_inline]] void unwind_to(std::size_t depth);

    /// For a hook host, a frame that native code called: it has a level of its own until it is
    /// popped, and then the op that was interrupted runs on.
    void push_nested(FrameKey frame, Function& function, Entry entry = Entry::start);

    // Levels.

    /// Polls and starts a runloop, whose C frame is at `stack`; any level that was as deep on the
    /// C stack has been left by longjmp. Returns the number of levels.
    std::size_t begin_level(const void* stack);
    /// Polls and ends the op that the runloop at `level` is in, and any dead levels above it.
    void finish_op(std::size_t level);
    /// Ends `level` and all above. A nested one pops the frames that were pushed in it.
    void end_level(std::size_t level);

    std::size_t levels() const { return levels_.size(); }

    /// Whether there is mail, or the gear or the number of runloops has changed since `stamp`.
    bool disturbed_since(std::uint32_t stamp) const { return mailbox_.word() != stamp; }
    std::uint32_t stamp() const { return mailbox_.stamp(); }

private:
    friend class Session;

    struct Frame {
        FrameKey key;
        Function* function;
        Site* callers_site;
    };

    /// An entry of the time stack.
    struct Level {
        std::uintptr_t stack; ///< 0 if it ends with the frame above `depth`.
        std::size_t depth;    ///< The fewest frames that there have been since it began.
        Site* site;           ///< Where the frame at `depth` was then; null if that is gone.
        Pc unresolved;
        Nanoseconds so_far; ///< That op's time, in a gear that does not charge as it goes.
        bool interrupted;   ///< That op is still to end.
        bool escaped;
    };

    bool counts() const { return gear_ >= Gear::stream && gear_ <= Gear::mixed; }

    /// The time since the last lap. The counters of two cores can be a few ticks apart.
    Nanoseconds lap() {
        const Nanoseconds now = clock_.now();
        const auto passed = static_cast<std::int64_t>(now - std::exchange(last_, now));
        return passed > 0 ? static_cast<Nanoseconds>(passed) : 0;
    }

    [[gnu::always_inline]] void settle();
    [[gnu::always_inline]] void pop();

    // recorder.cpp
    Site& resolve(Pc pc);
    void define(Function& function);
    void resolve_location();
    void take_sample();
    void drop_sample(bool in_guest = true);
    void settle_outside();
    std::uint64_t executions() const;
    void read_mail();
    void follow_session();
    void attach();
    void detach();
    void shift(Gear gear);
    void open(Host& host, std::string_view name);
    void close();

    // levels.cpp
    void nest(std::uintptr_t stack);
    void unnest();
    void finish_interrupted(Level& level);
    void unwind_through_levels(std::size_t depth);
    void levels_changed();

    Mailbox mailbox_;
    Gear gear_ = Gear::off;
    bool op_is_open_ = false;
    Site* site_;
    Pc unresolved_ = nullptr; ///< In gears that look up no site per op, the current op's pc.
    Nanoseconds last_ = 0;
    Clock clock_;
    Totals* totals_ = nullptr; ///< The emitter, if it is that.
    std::unique_ptr<Emitter> emitter_;
    SiteCache cache_;
    boost::container::vector<Frame> frames_;
    boost::container::vector<Level> levels_;
    std::size_t level_depth_ = 0; ///< The top level's `depth`.

    Nanoseconds origin_ = 0;  ///< Where the timeline starts on the clock.
    Nanoseconds sampled_ = 0; ///< Or, when sampling, how far it has got.
    std::uint64_t ticks_to_await_ = 0;
    Nanoseconds paused_at_ = 0;
    std::uint32_t pauses_ = 0;
    std::pair<const Site*, std::uint64_t> escaped_; ///< The last op that did, and `executions`.
    std::uint64_t streamed_ops_ = 0;

    Session& session_;
    Host* host_ = nullptr; ///< Null while no thread has the recorder.
    std::string name_;
    bool renamed_ = false;
    std::uint32_t forks_;
    Catalog catalog_;
    Site outside_; ///< The current site when there is no frame.
};

} // namespace opscope

#include "runcore/recorder_inline.hpp"
