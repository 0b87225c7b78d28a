// The host for one thread of an embedder's VM: what lies behind an `opscope_thread`.
#pragma once

#include "runcore/inline_path.hpp"

struct opscope_site {
    opscope::SiteInfo& info;
    std::string& op;
    opscope::Session& session;
};

namespace opscope {

class EmbeddedThread final : public Host, public InlinePath {
public:
    /// One that records nothing, and so may be shared between threads.
    EmbeddedThread() = default;
    EmbeddedThread(Session& session, const char* name, opscope_describe describer, void* vm);
    EmbeddedThread(const EmbeddedThread&) = delete;
    EmbeddedThread& operator=(const EmbeddedThread&) = delete;
    ~EmbeddedThread();

    /// Does `work` on the recorder, unless memory has run out. It must not touch the current op.
    template <class Work>
    void guard(Work work) {
        if (recorder_) [[likely]] {
            recorder_->guard([&] { work(*recorder_); });
        }
    }

    /// The same, for work that needs or changes the current op.
    template <class Work>
    void record(Work work) {
        guard([&](Recorder& recorder) {
            catch_up(recorder, !is_idle());
            work(recorder);
        });
        finish_call();
    }

    /// The same, for a call which shows that the VM is running. So any wait is over, even if a
    /// longjmp has skipped its `opscope_unblock`.
    template <class Work>
    void run(Work work) {
        record([&](Recorder& recorder) {
            if (open_waits_ > 0) [[unlikely]] {
                cut_wait();
            }
            work(recorder);
            if (recorder.levels() < levels_at_walk_) [[unlikely]] {
                walk_again();
            }
        });
    }

    // Each of these three has a fast path for when ops are counted inline, and a general twin.
    // The code of `mixed` serves `count` too: the few stores that it adds are never read.

    [[gnu::always_inline]] void step(Pc pc) {
        if (is_counting()) [[likely]] {
            Recorder& recorder = *recorder_;
            catch_up_counting(recorder);
            if (recorder.try_begin_op<plans::count>(pc)) [[likely]] {
                recorder.meter().show_running<plans::mixed>(&recorder.site());
                hand_over_counting(recorder);
                // A sample is due from when the gate closes. Its mail comes some ops earlier, so
                // going by that would drop most samples of a short loop.
                if (!is_counting()) [[unlikely]] {
                    recorder.drop_sample();
                }
                return;
            }
        } else if (is_timing() && recorder_->is_in<plans::timed>()) {
            return timed_step(pc);
        }
        general_step(pc);
    }

    [[gnu::always_inline]] void enter(FrameKey parent, FrameKey frame, Function& function,
                                      Entry entry) try {
        if (!is_counting() || recorder_->top_key() != parent) [[unlikely]] {
            return general_enter(parent, frame, function, entry);
        }
        Recorder& recorder = *recorder_;
        catch_up_counting(recorder);
        recorder.push<plans::mixed>(frame, function, entry);
        hand_over_counting(recorder);
    } catch (const std::bad_alloc&) {
        recorder_->give_up_for_lack_of_memory();
    }

    [[gnu::always_inline]] void unwind(FrameKey frame) {
        if (!is_counting() || frame == 0 || recorder_->key_under_top() != frame) [[unlikely]] {
            return general_unwind(frame);
        }
        Recorder& recorder = *recorder_;
        recorder.pop<plans::mixed>();
        hand_over_counting(recorder);
    }

    void block();
    void unblock();

    void walk_on_demand(opscope_walk walk, DemandWord demand);
    void add_frame(FrameKey frame, Function& function, Pc pc);

    void describe(Pc pc, SiteInfo& info) override;
    void rebuild_frames(Pc sampled) override;
    const Site* site_counted_inline() const override { return counted_site(); }
    const void* vm_state() const override { return &link; }
    bool ops_end_with_frames() const override { return true; }
    bool moves_between_threads() const override { return true; }

private:
    /// `run`, for an op or a change of frames, which is ignored while `is_idle`.
    template <class Work>
    void report(Work work);
    void timed_step(Pc pc);
    void general_step(Pc pc);
    void general_enter(FrameKey parent, FrameKey frame, Function& function, Entry entry);
    void general_unwind(FrameKey frame);

    /// Whether the recorder learns all that it needs from `walk_`.
    bool is_idle() const { return walk_ && !recorder_->plan().follows_calls(); }
    void finish_call();
    void cut_wait();
    void walk_again();

    Recorder* recorder_ = nullptr;
    opscope_describe describe_ = nullptr;
    void* vm_ = nullptr;
    std::string op_;

    opscope_walk walk_ = nullptr;
    bool is_walking_ = false;
    std::size_t levels_at_walk_ = 0;

    unsigned open_waits_ = 0;
    bool wait_was_cut_ = false; ///< It may only have called back into the VM, and still end.
};

} // namespace opscope
