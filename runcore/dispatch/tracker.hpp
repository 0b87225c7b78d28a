// One thread under a wrapped dispatch table. The stubs count its ops by themselves. This teaches
// them the steps, and keeps the recorder level with them whenever one calls out.
#pragma once

#include "runcore/dispatch/cursor.hpp"
#include "runcore/sample/snapshot.hpp"

#include <boost/container/small_vector.hpp>

namespace opscope {

/// What it means that the VM dispatches an op, given the frame's last dispatch.
struct Path {
    /// The ops to count, in order: any that ran with no dispatch of their own, and this one. It is
    /// empty for an op that has been counted already.
    boost::container::small_vector<Pc, 4> ops;
    /// The dispatched op, if `form` or `is_retry` says something about it.
    Pc subject = nullptr;
    std::string_view form;     ///< The specialised op that runs. The text must last for ever.
    bool is_retry = false;     ///< The VM tried to specialise the op, and dispatches it again.
    std::uint16_t operand = 0; ///< For `try_call`. It must not lead to a native if `ops` is empty.
};

/// A call-out begins with `arrive`, brings the frames up to date, calls `step`, and ends with
/// `depart`. The host changes the recorder's frames only through this. `P` is the session's plan.
class Tracker final : Shortcuts {
public:
    class Guide {
    public:
        /// The top frame goes from its dispatch at `from`, or null, to one of `opcode` at `pc`. The
        /// answer is remembered, so it must depend on nothing else but the frame's code.
        virtual void trace(Pc from, Pc pc, unsigned opcode, Path& path) = 0;

    protected:
        ~Guide() = default;
    };

    /// A piece of the VM's code, such as a function's bytecode.
    struct Routine {
        Junction* entry = nullptr;
        Function* function = nullptr;
        const void* code = nullptr; ///< The host's own.
        Pc begin = nullptr;
        bool is_repeat = false; ///< Its function has run before, from other memory.
        bool is_in_known_call = false;
    };

    /// The recorder points to this until `Session::close_thread`, so destroy it only after that.
    Tracker(Recorder& recorder, Guide& guide);
    Tracker(const Tracker&) = delete;
    Tracker& operator=(const Tracker&) = delete;
    ~Tracker();

    /// Polls. Returns false if the recorder is off; then nothing else may follow.
    template <Plan P>
    [[gnu::always_inline]] bool arrive();
    /// The top frame dispatches `opcode` at `pc`. Returns whether an op begins with that.
    template <Plan P>
    [[gnu::always_inline]] bool step(Pc pc, unsigned opcode);

    /// `Recorder::call_native`, for the op that has just begun.
    template <Plan P, class Name>
    void call_native(NativeKey key, Name name);
    /// The op that has just begun left its fast path, whether or not it goes on to run guest code.
    template <Plan P>
    void escape();
    /// Lets the calling thread's stubs carry on from here.
    template <Plan P>
    [[gnu::always_inline]] void depart();

    /// `begin` is the routine's lowest pc. `Recorder::forget` drops it with that.
    Routine* find_routine(Pc begin) const { return routines_.find(word(begin)); }
    Routine& add_routine(Pc begin, Function& function, const void* code);

    std::size_t depth() const { return frames_.depth(); }
    /// Of the frame that is on top at `depth`; 0 and null at depth 0.
    FrameKey key_at(std::size_t depth) const { return frames_.at(depth).key; }
    const Routine* routine_at(std::size_t depth) const { return frames_.at(depth).routine; }
    FrameKey top_key() const { return frames_.top().key; }
    const Routine& top_routine() const { return *frames_.top().routine; }
    /// The pc of the top frame's last dispatch; null if it has had none.
    Pc last_dispatch() const { return at()->dispatched(); }
    /// The op that it counted last.
    Pc running_op() const { return at()->op(); }
    Pc last_dispatch_at(std::size_t depth) const {
        return (depth == frames_.depth() ? at() : frames_.at(depth + 1).callers_junction)
            ->dispatched();
    }

    /// `from_native` says that native code called it, from within the caller's op.
    template <Plan P>
    [[gnu::always_inline]] void push(FrameKey key, Routine& routine, Entry entry, bool from_native);
    /// The caller's op runs on until its next dispatch.
    template <Plan P>
    [[gnu::always_inline]] void pop();
    /// `push`, and the `step` of the frame's first dispatch. `try_enter` can then do the same.
    template <Plan P>
    [[gnu::always_inline]] void enter(FrameKey key, Routine& routine, Entry entry, bool from_native,
                                      Pc pc, unsigned opcode);

    /// Whole call-outs, for a plan that does not time ops: see quick_call_outs.hpp. They do
    /// nothing, and return false, unless it has all been seen before. `caller` is 0 if there is
    /// none.
    template <Plan P>
    [[gnu::always_inline]] static bool try_enter(FrameKey caller, FrameKey key, Pc pc,
                                                 unsigned opcode);
    /// `step` and `call_native`, for a call op. `native_of` is given the step's operand, and
    /// returns the callee's key, or 0 if that is no native. It serves a plan that times ops too,
    /// whose stubs time the last op first.
    template <class NativeOf>
    [[gnu::always_inline]] static bool try_call(FrameKey key, Pc pc, unsigned opcode,
                                                NativeOf native_of);
    /// `step` and `pop`, for a frame that `try_enter` pushed and that has made no other call-out.
    template <Plan P>
    [[gnu::always_inline]] static bool try_leave(FrameKey key, Pc pc, unsigned opcode);

    /// `pop`, right after `try_enter`, for a frame whose first op ends it.
    template <Plan P>
    [[gnu::always_inline]] static void leave_quickly(Cursor& cursor = *thread_cursor);

    /// These two may also be called outside a call-out, by whoever keeps the thread from running.
    void unwind_to(std::size_t depth);
    /// Pushes frames that began unseen. The snapshot starts above `depth()`, each frame's `code` is
    /// its routine's `begin`, and its `pc` is that of its last dispatch, or null.
    /// `after_push` may call `Recorder::resume_native` for each.
    void push_running(const StackSnapshot& snapshot,
                      const std::function<void(const StackSnapshot::Frame&)>& after_push = {});

    /// For `Host::site_counted_inline`.
    const Site* site_counted_inline() const;

private:
    /// All that follows from a call at the junction `from`, in one node of the call tree, whose
    /// callee first dispatches `opcode` at `pc`.
    struct alignas(64) KnownCall {
        Junction* from = nullptr;
        Pc pc = nullptr;
        Junction* to = nullptr;
        std::uint64_t* count = nullptr;
        std::uint32_t ops = 0;
        std::uint32_t opcode = 0;
        Totals::CountedCall counted{};
        bool escapes = false;
        Routine* routine = nullptr;
    };

    /// All that follows from a call of one native by the op that leads to the junction `plain`, in
    /// one node of the call tree.
    struct KnownNative {
        Junction* plain = nullptr;
        NativeKey key = 0;
        const totals::Cost* node = nullptr;
        Junction* twin = nullptr;
        totals::NativeRecord* record = nullptr;
    };

    struct Frame {
        FrameKey key = 0;
        /// Null unless `try_enter` pushed the frame, and the recorder has yet to hear of it. Until
        /// then the next two are not filled in.
        const KnownCall* untold = nullptr;
        Routine* routine = nullptr;
        Junction* callers_junction = nullptr;
        /// The thread's op count when a callee last returned to this frame, or an older count.
        std::uint64_t ops_at_return = 0;
    };

    static constexpr int call_bits = 10;
    static constexpr int native_bits = 11;

    KnownCall& known_call(const Junction* from, Pc pc, const totals::Cost* node) {
        return (*calls_)[((word(from) + 2 * word(pc) + 4 * word(node)) * hash_multiplier) >>
                         (64 - call_bits)];
    }
    /// Most ops always call the same native. Its entry is found without the key, so the processor
    /// can fetch that while it works the key out. Other natives of the op are found with theirs.
    KnownNative& known_native(const Junction* plain, NativeKey key, const totals::Cost* node) {
        const auto entry = [&](NativeKey part) -> KnownNative& {
            return (*natives_)[((word(plain) + 2 * word(node) + part) * hash_multiplier) >>
                               (64 - native_bits)];
        };
        KnownNative& first = entry(0);
        if (first.key != key && first.plain == plain && first.node == node) [[unlikely]] {
            return entry(key);
        }
        return first;
    }
    void move_into_native(NativeKey key, totals::NativeRecord& record);
    void remember_call(Pc pc, unsigned opcode, const Totals::Route& route, Entry entry);
    void tell_of_frames();
    template <Plan P>
    [[gnu::always_inline]] static void let_stubs_go_on(Cursor& cursor, FrameKey frame);

    static bool is_plain_op(const Site& site) {
        return site.is_op() && site.traits->kind == OpKind::plain;
    }

    // An op may run guest code several times, as a sort does. That is one escape.
    void count_escape(const Site& site) {
        if (frames_.top().ops_at_return != recorder_.meter().totals().ops()) {
            ++totals::record_of(site).escapes;
        }
    }

    /// Whether stubs take steps, or must call out at every op.
    template <Plan P>
    bool has_stubs() const {
        return !P.streams && (!P.times_ops || cursor_.clock_scale != 0);
    }

    Junction* at() const { return cursor_.at.load(std::memory_order_relaxed); }
    void set_frame(FrameKey frame) { cursor_.frame.store(frame, std::memory_order_relaxed); }
    void move_to(Junction* junction) { cursor_.at.store(junction, std::memory_order_release); }
    template <Plan P>
    [[gnu::always_inline]] void tell_recorder();
    template <Plan P>
    [[gnu::always_inline]] void carry_on_with_op();

    void catch_up() override;
    void forget(Pc begin, std::size_t size) override;
    void forget_all() override;

    Step* add_step(Pc pc, unsigned opcode);
    Junction& junction_after(Pc pc, const Path& path);
    std::uint64_t& counter_of(const Path& path, Junction& to);
    Site& site_of(Pc op);
    bool stream(Pc pc, unsigned opcode);

    Recorder& recorder_;
    Cursor& cursor_;
    Stack<Frame> frames_;
    using KnownCalls = std::array<KnownCall, std::size_t{1} << call_bits>;
    std::unique_ptr<KnownCalls> calls_ = std::make_unique<KnownCalls>(); ///< A cache.
    using KnownNatives = std::array<KnownNative, std::size_t{1} << native_bits>;
    std::unique_ptr<KnownNatives> natives_ = std::make_unique<KnownNatives>(); ///< Likewise.
    WordMap<Routine> routines_;
    StepGraph graph_;
    totals::Cost uncounted_;
    Guide& guide_;
};

template <Plan P>
inline void Tracker::tell_recorder() {
    if constexpr (!P.counts_ops) {
        recorder_.locate(at()->op());
    } else if constexpr (!P.streams) {
        if (!P.times_ops && frames_.top().untold) {
            tell_of_frames();
        }
        if (Site* site = at()->site()) {
            recorder_.move_to(*site);
        }
    }
}

template <Plan P>
inline bool Tracker::arrive() {
    if (!recorder_.is_quiet_in<P>()) [[unlikely]] {
        recorder_.poll();
        if (!recorder_.is_in<P>()) {
            return false;
        }
    }
    tell_recorder<P>();
    return true;
}

template <Plan P>
inline bool Tracker::step(Pc pc, unsigned opcode) {
    if constexpr (P.streams) {
        return stream(pc, opcode);
    }
    Step* step = at()->find(pc, opcode);
    if (!step && !(step = add_step(pc, opcode))) [[unlikely]] {
        return false;
    }
    move_to(step->to);
    if constexpr (P.counts_ops) {
        recorder_.end_op<P>();
        ++*step->count;
        recorder_.meter().totals().node_cost().ops += step->ops;
        recorder_.move_to(*step->to->site());
        recorder_.meter().open_op();
    } else if (step->ops > 0) {
        recorder_.leave_native();
    }
    return step->ops > 0;
}

template <Plan P, class Name>
inline void Tracker::call_native(NativeKey key, Name name) {
    if constexpr (P.times_calls) {
        recorder_.locate(running_op());
        recorder_.call_native(key, name);
    } else if constexpr (P.names_natives()) {
        if (totals::NativeRecord* record = recorder_.call_native(key, name)) {
            move_into_native(key, *record);
        }
    }
}

template <Plan P>
inline void Tracker::escape() {
    if (const Plan plan = recorder_.meter().plan_in<P>(); plan.streams) {
        recorder_.escape();
    } else if (plan.counts_ops) {
        count_escape(recorder_.site());
        frames_.top().ops_at_return = recorder_.meter().totals().ops();
    }
}

template <Plan P>
inline void Tracker::let_stubs_go_on(Cursor& cursor, FrameKey frame) {
    cursor.frame.store(frame, std::memory_order_relaxed);
    if (Mailbox& mailbox = *cursor.mailbox; mailbox.flags() != 0) [[unlikely]] {
        // A sample that came during the call-out fell in the profiler's own code.
        if (P.samples && mailbox.take(Mailbox::sample_due)) {
            mailbox.take_sample();
        }
        cursor.frame.store(mailbox.flags() != 0 ? 0 : frame, std::memory_order_relaxed);
    }
}

template <Plan P>
inline void Tracker::depart() {
    thread_cursor = &cursor_;
    if (has_stubs<P>()) {
        cursor_.emitter = P.counts_ops ? &recorder_.meter().totals() : nullptr;
        cursor_.node = P.counts_ops ? &cursor_.emitter->node_cost() : &uncounted_;
        const bool is_in_native = P.reads_clock() && recorder_.site().is_in_native();
        if (P.times_ops && is_in_native) {
            cursor_.native = &cursor_.emitter->native_at(recorder_.site());
        }
        // In mode `calls`, the next dispatch must tell the recorder that the native has returned.
        let_stubs_go_on<P>(cursor_, P.times_calls && is_in_native ? 0 : top_key());
    }
}

// Only a stream needs levels, since it gets each op's time in one piece. Totals add to an op's time
// both before and after its callees.
template <Plan P>
inline void Tracker::push(FrameKey key, Routine& routine, Entry entry, bool from_native) {
    const bool escapes = P.counts_ops && is_plain_op(recorder_.site());
    if (frames_.empty() || (P.streams && (from_native || escapes))) [[unlikely]] {
        recorder_.push_nested(key, *routine.function, entry);
    } else {
        if (escapes) [[unlikely]] {
            count_escape(recorder_.site());
        }
        recorder_.push<P>(key, *routine.function, entry);
    }
    frames_.push() = {key, nullptr, &routine, at()};
    move_to(routine.entry);
}

template <Plan P>
inline void Tracker::enter(FrameKey key, Routine& routine, Entry entry, bool from_native, Pc pc,
                           unsigned opcode) {
    std::optional<Totals::Route> route;
    if (P.counts_ops && !P.times_ops && !frames_.empty() && routine.function->prepared) {
        route = recorder_.meter().totals().route_to(*routine.function, &recorder_.site());
    }
    push<P>(key, routine, entry, from_native);
    step<P>(pc, opcode);
    if (route) {
        remember_call(pc, opcode, *route, entry);
    }
}

template <Plan P>
inline void Tracker::carry_on_with_op() {
    const Plan plan = recorder_.meter().plan_in<P>();
    if (plan.counts_ops && !plan.streams && recorder_.site().is_op()) {
        recorder_.meter().open_op();
        frames_.top().ops_at_return = recorder_.meter().totals().ops();
    }
}

template <Plan P>
inline void Tracker::pop() {
    recorder_.pop<P>();
    move_to(frames_.top().callers_junction);
    frames_.pop();
    carry_on_with_op<P>();
}

} // namespace opscope
