// How other threads reach a recorder, which checks one word per op and takes no lock.
#pragma once

#include "emitters/sample.hpp"
#include "lineinfo/ids.hpp"

#include <array>
#include <atomic>
#include <optional>
#include <pthread.h>
#include <utility>
#include <vector>

namespace opscope {

class Mailbox {
public:
    enum Flag : std::uint32_t {
        sample_due = 1,
        code_freed = 2,
        session_changed = 4,    ///< It started, stopped, ended or forked.
        general_paths_only = 8, ///< For tests: it stays raised, which turns every fast path off.
    };

    /// What a thread was doing at a tick.
    enum class Activity : std::uint8_t { working, waiting, collecting };

    using Ranges = std::vector<std::pair<Pc, std::size_t>>;

    /// The flags, and above them the recorder's stamp: one comparison checks for both to change.
    std::uint32_t word() const { return flags_.load(std::memory_order_relaxed); }
    std::uint32_t flags() const { return word() & all_flags; }
    std::uint32_t stamp() const { return word() & ~all_flags; }
    static constexpr std::uint32_t stamp_of(std::uint32_t number) {
        return number * (all_flags + 1);
    }
    void set_stamp(std::uint32_t number) {
        if (const std::uint32_t change = stamp() ^ stamp_of(number)) {
            flags_.fetch_xor(change, std::memory_order_relaxed);
        }
    }

    /// Told of all mail, on the sender's thread, for a VM that does not check `word` itself.
    class Listener {
    public:
        virtual void on_mail() = 0;

    protected:
        ~Listener() = default;
    };
    void set_listener(Listener* listener) { listener_ = listener; }

    void raise(Flag flag) {
        flags_.fetch_or(flag);
        if (Listener* listener = listener_) {
            listener->on_mail();
        }
    }
    /// Whether there is mail. Unlike `flags`, it is sure to see any whose `on_mail` came before
    /// this thread's last sequentially consistent store.
    bool has_any_in_order() const { return (flags_.load() & all_flags) != 0; }
    bool has(Flag flag) const { return (word() & flag) != 0; }
    bool take(Flag flag) { return has(flag) && (flags_.fetch_and(~flag) & flag) != 0; }

    /// Ticks add up until they are taken, so an op that outlasts many gets them all.
    void post_tick(Nanoseconds weight, Activity activity = Activity::working) {
        add_time(weight, activity);
        ++ticks_;
        raise(sample_due);
    }
    /// More time for the next tick.
    void add_time(Nanoseconds time, Activity activity) {
        times_[static_cast<std::size_t>(activity)] += time;
        pass_time(time);
    }
    /// Time that no tick stands for.
    void pass_time(Nanoseconds time) { until_ += time; }
    std::uint64_t ticks() const { return ticks_; }
    Sample waiting_sample() const { return sample_of(times_[0], times_[1], times_[2], ticks_); }
    Sample take_sample() {
        return sample_of(times_[0].exchange(0), times_[1].exchange(0), times_[2].exchange(0),
                         ticks_.exchange(0));
    }

    /// The CPU clock of the thread that runs the recorder's code. Setting it says if it changed.
    clockid_t cpu_clock() const { return cpu_clock_; }
    bool set_cpu_clock_of(pthread_t thread) {
        clockid_t clock{};
        pthread_getcpuclockid(thread, &clock);
        return cpu_clock_.exchange(clock) != clock;
    }

    /// The session's mutex guards these two. `take_freed` returns nothing if there were too many
    /// ranges to keep.
    void post_freed(Pc begin, std::size_t size) {
        constexpr std::size_t most = 4096;
        if (freed_ && freed_->size() < most) {
            freed_->emplace_back(begin, size);
        } else {
            freed_.reset();
        }
        raise(code_freed);
    }
    std::optional<Ranges> take_freed() { return std::exchange(freed_, Ranges{}); }

private:
    static constexpr std::uint32_t all_flags = 15;

    Sample sample_of(Nanoseconds working, Nanoseconds waiting, Nanoseconds collecting,
                     std::uint64_t ticks) const {
        return {working + waiting + collecting, ticks, {waiting, collecting}, until_};
    }

    std::atomic<std::uint32_t> flags_{0};
    std::atomic<Listener*> listener_{nullptr};
    std::optional<Ranges> freed_{std::in_place};
    // A write to the flags' cache line stalls the recorder where it next checks them. If these lay
    // there, the flag would mostly come just after a check, and so seem to fall in our own code.
    alignas(64) std::array<std::atomic<Nanoseconds>, 3> times_{}; ///< By `Activity`.
    std::atomic<std::uint64_t> ticks_{0};
    std::atomic<Nanoseconds> until_{0};
    std::atomic<clockid_t> cpu_clock_{};
};

} // namespace opscope
