// Keeps the samples of an op that has yet to end, so that killing a hung program shows the hang.
#pragma once

#include "emitters/sample.hpp"
#include "emitters/site_record.hpp"

#include <atomic>

namespace opscope::totals {

/// A recorder takes its samples only when an op ends. Until then the sampler's thread copies them
/// into records of their own, and so touches no counter of the recorder's.
class LongOp {
public:
    /// Before the sampler starts.
    void keep_in(LongOpRecord& record, LongOpPartsRecord& parts) {
        record_ = &record;
        parts_ = &parts;
    }
    bool is_kept() const { return record_ != nullptr; }

    /// Null while no op runs, or while the program has asked not to be timed.
    void set_site(const Site* site) { site_.store(site, std::memory_order_release); }
    void set_node(std::uint32_t number) { node_.store(number, std::memory_order_relaxed); }

    /// From the sampler's thread: all that the recorder has not taken. A `newer` site is one that
    /// has begun since `set_site`.
    void show(const Sample& sample, const Site* newer = nullptr) const {
        const Site* site = newer ? newer : site_.load(std::memory_order_acquire);
        // The first sample has only just come, and is about to be taken.
        if (!site || sample.ticks < 2) {
            return clear();
        }
        const Origin origin = origin_of(*site);
        store(record_->ns, sample.time);
        store(record_->samples, sample.ticks);
        store(parts_->parts.wait_ns, sample.parts.wait_ns);
        store(parts_->parts.gc_ns, sample.parts.gc_ns);
        store(parts_->native, origin.native);
        store(record_->node, node_.load(std::memory_order_relaxed));
        store(record_->site, origin.site);
    }

    /// From any thread.
    void clear() const {
        if (record_) {
            store(record_->site, 0U);
        }
    }

private:
    template <class Number>
    static void store(Number& field, Number value) {
        std::atomic_ref(field).store(value, std::memory_order_relaxed);
    }

    std::atomic<const Site*> site_{nullptr};
    std::atomic<std::uint32_t> node_{0};
    LongOpRecord* record_ = nullptr;
    LongOpPartsRecord* parts_ = nullptr;
};

} // namespace opscope::totals
