#include "runcore/dispatch/tracker.hpp"

namespace opscope {
namespace {

/// A thread may still point to a cursor whose VM has ended on another thread. So cursors are used
/// again, and never freed. The list takes no lock, which a fork could leave held.
struct KeptCursor final : Cursor, Mailbox::Listener {
    void on_mail() override { frame.store(0, std::memory_order_relaxed); }

    std::atomic<bool> is_taken{true};
    KeptCursor* next = nullptr;
};

Cursor& take_cursor() {
    static std::atomic<KeptCursor*> newest{nullptr};
    for (KeptCursor* kept = newest; kept; kept = kept->next) {
        if (!kept->is_taken.exchange(true)) {
            return *kept;
        }
    }
    auto* made = new KeptCursor;
    while (!newest.compare_exchange_weak(made->next, made)) {
    }
    return *made;
}

} // namespace

Tracker::Tracker(Recorder& recorder, Guide& guide)
    : recorder_(recorder), cursor_(take_cursor()), guide_(guide) {
    move_to(&graph_.add_entry(nullptr)); // For when there is no frame.
    cursor_.tracker = this;
    cursor_.mailbox = &recorder.mailbox();
    recorder.mailbox().set_listener(&static_cast<KeptCursor&>(cursor_));
    cursor_.last_lap = &recorder.meter().clock().last_lap();
    cursor_.clock_scale = recorder.meter().clock().counter_scale();
    recorder.set_shortcuts(this);
}

Tracker::~Tracker() {
    set_frame(0);
    static_cast<KeptCursor&>(cursor_).is_taken = false;
}

Tracker::Routine& Tracker::add_routine(Pc begin, Function& function, const void* code) {
    return routines_[word(begin)] = {&graph_.add_entry(&function.entry), &function, code, begin,
                                     function.prepared != nullptr};
}

const Site* Tracker::site_counted_inline() const {
    const Site* site = cursor_.at.load(std::memory_order_acquire)->site();
    return site && site->is_op() ? site : nullptr;
}

// Frames.

void Tracker::unwind_to(std::size_t depth) {
    if (depth < frames_.depth()) {
        catch_up();
        recorder_.unwind_to(depth);
        move_to(frames_.at(depth + 1).callers_junction);
        frames_.pop_to(depth);
        carry_on_with_op<any_plan>();
    }
}

void Tracker::push_running(const StackSnapshot& snapshot,
                           const std::function<void(const StackSnapshot::Frame&)>& after_push) {
    catch_up();
    match_stack(recorder_, snapshot, [&](const StackSnapshot::Frame& frame) {
        Routine& routine = *find_routine(frame.code);
        frames_.push() = {frame.key, nullptr, &routine, at()};
        move_to(routine.entry);
        Path path;
        if (frame.pc) {
            guide_.trace(nullptr, frame.pc, 0, path);
        }
        if (!path.ops.empty()) {
            const Untimed scope = recorder_.untimed();
            move_to(&junction_after(frame.pc, path));
        }
        recorder_.locate(nullptr);
        if (recorder_.plan().streams) {
            recorder_.move_to(*at()->site());
        }
        catch_up();
        if (after_push) {
            after_push(frame);
        }
        if (recorder_.plan().counts_ops && recorder_.site().is_in_native()) {
            move_to(&graph_.twin_of(*at(), recorder_.frames().site()));
        }
    });
}

void Tracker::remember_call(Pc pc, unsigned opcode, const Totals::Route& route, Entry entry) {
    // Most calls are made only once, and would push the others out.
    if (entry == Entry::start && route.call->count < 2) {
        return;
    }
    Junction* from = frames_.top().callers_junction;
    Routine* routine = frames_.top().routine;
    const Step* step = routine->entry->find(pc, opcode);
    if (const auto counted = Totals::counted_call(route, entry); counted && step && from->site()) {
        routine->is_in_known_call = frames_.under_top().routine->is_in_known_call = true;
        known_call(from, pc,
                   counted->parent) = {from,      pc,     step->to, step->count,
                                       step->ops, opcode, *counted, is_plain_op(*from->site()),
                                       routine};
    }
}

void Tracker::move_into_native(NativeKey key, totals::NativeRecord& record) {
    Junction* plain = at();
    move_to(&graph_.twin_of(*plain, recorder_.frames().site()));
    if (record.calls >= 2) { // As in `remember_call`.
        const totals::Cost* node = &recorder_.meter().totals().node_cost();
        frames_.top().routine->is_in_known_call = true;
        known_native(plain, key, node) = {plain, key, node, at(), &record};
    }
}

void Tracker::tell_of_frames() {
    std::size_t told = depth();
    while (frames_.at(told).untold) {
        --told;
    }
    while (told < depth()) {
        Frame& frame = frames_.at(++told);
        const KnownCall& call = *std::exchange(frame.untold, nullptr);
        frame.routine = call.routine;
        frame.callers_junction = call.from;
        recorder_.move_to(*call.from->site());
        recorder_.frames().push(frame.key, *call.routine->function);
        if (recorder_.plan().counts_ops) {
            recorder_.meter().totals().complete_open_call(*call.routine->function,
                                                          call.from->site());
        }
    }
}

// Steps.

Site& Tracker::site_of(Pc op) {
    Junction* known = graph_.find(op);
    return known && known->op() == op ? *known->site() : recorder_.describe(op);
}

Junction& Tracker::junction_after(Pc pc, const Path& path) {
    if (Junction* known = graph_.find(pc)) {
        return *known;
    }
    const Pc op = path.ops.empty() ? at()->op() : path.ops.back();
    return graph_.add(pc, op, recorder_.plan().counts_ops ? &site_of(op) : nullptr);
}

std::uint64_t& Tracker::counter_of(const Path& path, Junction& to) {
    if (!recorder_.plan().counts_ops || recorder_.plan().streams) {
        return uncounted_.ops;
    }
    const auto site = [&](Pc op) { return op == to.op() ? to.site() : &site_of(op); };
    boost::container::small_vector<const Site*, 4> sites;
    for (const Pc op : path.ops) {
        sites.push_back(site(op));
    }
    return recorder_.meter().totals().step_counter(
        *at()->site(), {sites.data(), sites.size()}, path.subject ? site(path.subject) : nullptr,
        path.form, path.is_retry, top_routine().is_repeat);
}

/// Null if there is nothing to count, and the frame has no op yet that could run on.
Step* Tracker::add_step(Pc pc, unsigned opcode) {
    const Untimed scope = recorder_.untimed();
    Path path;
    guide_.trace(at()->dispatched(), pc, opcode, path);
    if (path.ops.empty() && !at()->op()) {
        return nullptr;
    }
    Junction& plain = junction_after(pc, path);
    const bool stays_in_native = path.ops.empty() && at()->site() && at()->site()->is_in_native();
    Junction& to = stays_in_native ? graph_.twin_of(plain, *at()->site()) : plain;
    return &graph_.add_step(*at(), {Step::key_of(pc, opcode), &to, &counter_of(path, to), opcode,
                                    static_cast<std::uint16_t>(path.ops.size()), path.operand});
}

bool Tracker::stream(Pc pc, unsigned opcode) {
    constexpr Plan plan = plans::stream;
    Step* step = at()->find(pc, opcode);
    if (!step && !(step = add_step(pc, opcode))) {
        return false;
    }
    if (step->ops > 0) {
        recorder_.end_op<plan>();
        if (step->ops > 1) {
            Path path;
            guide_.trace(at()->dispatched(), pc, opcode, path);
            path.ops.pop_back();
            for (const Pc op : path.ops) {
                recorder_.begin_op<plan>(op);
                recorder_.end_unseen_op<plan>();
            }
        }
        recorder_.begin_op<plan>(step->to->op());
    }
    move_to(step->to);
    return step->ops > 0;
}

// What the recorder asks.

// Whatever the recorder does next, the stubs must call out before they go on.
void Tracker::catch_up() {
    set_frame(0);
    tell_of_frames();
    if (const Plan& plan = recorder_.plan(); plan.counts_ops && !plan.streams) {
        tell_recorder<plans::count>();
    } else if (plan.times_calls) {
        tell_recorder<plans::calls>();
    }
}

// A frame that an exception has unwound stays on our stack until the next dispatch, and so may
// outlive its code.
void Tracker::forget(Pc begin, std::size_t size) {
    const Routine* routine = find_routine(begin);
    if (!routine) {
        return;
    }
    catch_up();
    for (std::size_t each = 1; each <= depth(); ++each) {
        if (routine_at(each)->begin == begin) {
            unwind_to(each - 1);
        }
    }
    if (routine->is_in_known_call) {
        const auto is_stale = [&](const KnownCall& call) {
            return call.from &&
                   (call.routine == routine || word(call.from->dispatched()) - word(begin) < size);
        };
        std::ranges::replace_if(*calls_, is_stale, KnownCall{});
        const auto is_in_routine = [&](const KnownNative& native) {
            return native.plain && word(native.plain->dispatched()) - word(begin) < size;
        };
        std::ranges::replace_if(*natives_, is_in_routine, KnownNative{});
    }
    graph_.remove_entry(*routine->entry);
    graph_.forget(begin, size);
    routines_.erase(word(begin));
}

void Tracker::forget_all() {
    unwind_to(0);
    calls_->fill({});
    natives_->fill({});
    routines_.for_each([this](const Routine& routine) { graph_.remove_entry(*routine.entry); });
    routines_.clear();
    graph_.forget_all();
}

} // namespace opscope
