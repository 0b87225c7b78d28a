// How other threads reach a recorder, which checks one word per op and takes no lock.
#pragma once

#include "lineinfo/ids.hpp"

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace opscope {

class Mailbox {
public:
    enum Flag : std::uint32_t {
        sample_due = 1,
        code_freed = 2,
        session_changed = 4,    ///< It started, stopped, ended or forked.
        general_paths_only = 8, ///< It is never taken, so no fast path is: for tests.
    };

    struct Sample {
        Nanoseconds time;
        std::uint64_t ticks;
    };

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
    /// It sees any mail whose `on_mail` came before this thread's last sequentially consistent
    /// store.
    bool has_any_in_order() const { return (flags_.load() & all_flags) != 0; }
    bool has(Flag flag) const { return (word() & flag) != 0; }
    bool take(Flag flag) { return has(flag) && (flags_.fetch_and(~flag) & flag) != 0; }

    /// Ticks add up until they are taken, so an op that outlasts many gets them all.
    void post_tick(Nanoseconds weight) {
        time_ += weight;
        ++ticks_;
        raise(sample_due);
    }
    std::uint64_t ticks() const { return ticks_; }
    Sample waiting_sample() const { return {time_, ticks_}; }
    Sample take_sample() { return {time_.exchange(0), ticks_.exchange(0)}; }

    /// The session's mutex guards these two. No ranges means that there were too many to keep.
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

    std::atomic<std::uint32_t> flags_{0};
    std::atomic<Listener*> listener_{nullptr};
    std::optional<Ranges> freed_{std::in_place};
    // A write to the flags' cache line stalls the recorder where it next checks them. If these lay
    // there, the flag would mostly come just after a check, and so seem to fall in our own code.
    alignas(64) std::atomic<Nanoseconds> time_{0};
    std::atomic<std::uint64_t> ticks_{0};
};

} // namespace opscope
