// The library's side of the inline `opscope_step` in opscope.h.
#pragma once

#include "runcore/record/recorder.hpp"

#include <opscope/opscope.h>

#include <cstddef>

struct opscope_thread : opscope_private_head {};

namespace opscope {

// The inline code follows `usual_next` from site to site, and increments the count of each.
static_assert(offsetof(Site, pc) == offsetof(opscope_private_link, key));
static_assert(offsetof(Site, usual_next) == offsetof(opscope_private_link, next));
static_assert(offsetof(Site, prepared) == offsetof(opscope_private_link, counter));
static_assert(offsetof(totals::Cost, ops) == 0);

/// A word of the VM's that says whether it must report its ops and frames.
struct DemandWord {
    const void* volatile* word = nullptr;
    const void* idle = nullptr;
    const void* busy = nullptr;
};

/// Between two calls of the library, the VM's inline code knows the current op, and the recorder
/// does not. So each call starts with `catch_up`, and ends by handing over again.
class InlinePath : public opscope_thread, public Mailbox::Listener {
public:
    /// What the inline code does with an op.
    enum Gate : std::size_t {
        counts = 0,    ///< Counts it if it is the usual successor, and otherwise calls the library.
        notes_pc = 1,  ///< Only stores its pc.
        closed = 2,    ///< Calls the library, which has mail to read or a wait to end.
        passes_on = 3, ///< Calls the library, which times every op.
    };

    InlinePath() noexcept : opscope_thread{} {
        gate = closed;
        link = &start_;
    }
    InlinePath(const InlinePath&) = delete;
    InlinePath& operator=(const InlinePath&) = delete;

    /// If so, there is no mail, and the plan is `count` or `mixed`.
    bool is_counting() const { return __atomic_load_n(&gate, __ATOMIC_RELAXED) == counts; }

    /// If so, there is no mail, and the plan times ops.
    bool is_timing() const { return __atomic_load_n(&gate, __ATOMIC_RELAXED) == passes_on; }
    /// If so, there is no mail, and an op or a change of frames needs no hand-over.
    bool is_noting_or_timing() const {
        const std::size_t now = __atomic_load_n(&gate, __ATOMIC_RELAXED);
        return now == notes_pc || now == passes_on;
    }

    /// The last op that was counted inline since the hand-over, or null. Any thread may ask.
    Site* counted_site() const {
        opscope_private_link* last = __atomic_load_n(&link, __ATOMIC_ACQUIRE);
        return last == &start_ ? nullptr : reinterpret_cast<Site*>(last);
    }

    /// Tells the recorder of the last op that began inline. With `wants_pc` false, a pc that was
    /// only noted is dropped.
    void catch_up(Recorder& recorder, bool wants_pc) {
        // An `exec` or `exit` may have stopped the recorder meanwhile.
        if (Site* site = counted_site(); site && recorder.plan().counts_ops) {
            recorder.open_counted_op(*site);
        }
        restart();
        catch_up_noting(recorder, wants_pc);
    }

    /// All that `catch_up` has to do while `is_noting_or_timing`.
    void catch_up_noting(Recorder& recorder, bool wants_pc) {
        if (const Pc pc = std::exchange(key, nullptr);
            pc && wants_pc && !recorder.is_in<plans::off>()) {
            recorder.locate(pc);
        }
    }

    /// `catch_up`, and the hand-over that goes with it, while `is_counting`. The caller goes on to
    /// begin another op or to end this one, so the sampler need not be shown it.
    [[gnu::always_inline]] void catch_up_counting(Recorder& recorder) const {
        if (link != &start_) [[likely]] {
            recorder.open_counted_op<plans::count>(*reinterpret_cast<Site*>(link));
        }
    }
    [[gnu::always_inline]] void hand_over_counting(Recorder& recorder) {
        start_.next = reinterpret_cast<opscope_private_link*>(recorder.site().usual_next);
        counter = &recorder.node_ops();
        restart();
    }

    /// With `is_idle`, a VM that has a demand word need report nothing.
    void hand_over(Recorder& recorder, Gate wanted, bool is_idle) {
        level = recorder.levels();
        if (wanted == counts) {
            hand_over_counting(recorder);
        }
        const bool gate_changed = update(gate, std::size_t{wanted});
        const bool word_changed =
            demand_.word && update(*demand_.word, is_idle ? demand_.idle : demand_.busy);
        if (gate_changed || word_changed) {
            // Mail that came just now has had its `on_mail` overwritten.
            if (recorder.mailbox().has_any_in_order()) {
                on_mail();
            }
        }
    }

    /// Once, before any hand-over that is idle.
    void set_demand_word(DemandWord demand) {
        demand_ = demand;
        has_demand_word_ = true;
    }

    // The word comes first: a VM that found it busy and the gate open would not call the library,
    // and so the word would stay busy.
    void on_mail() final {
        if (has_demand_word_) {
            __atomic_store_n(demand_.word, demand_.busy, __ATOMIC_SEQ_CST);
        }
        __atomic_store_n(&gate, closed, __ATOMIC_SEQ_CST);
    }

protected:
    ~InlinePath() = default;

private:
    void restart() { __atomic_store_n(&link, &start_, __ATOMIC_RELEASE); }

    /// Returns whether the word changed. An ordered store is slow, and most are not needed.
    template <class Word, class Value>
    static bool update(Word& word, Value value) {
        if (__atomic_load_n(&word, __ATOMIC_RELAXED) == value) {
            return false;
        }
        __atomic_store_n(&word, value, __ATOMIC_SEQ_CST);
        return true;
    }

    /// It stands for the recorder's current site until the inline code has counted another.
    opscope_private_link start_{};
    DemandWord demand_;
    std::atomic<bool> has_demand_word_{false};
};

} // namespace opscope
