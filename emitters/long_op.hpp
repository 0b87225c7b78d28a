// Keeps the samples of an op that has yet to end, so that killing a hung program shows the hang.
#pragma once

#include "emitters/totals_records.hpp"

#include <atomic>
#include <cstddef>

namespace opscope::totals {

/// The record whose `self` this is.
inline SiteRecord& site_with(Cost& self) {
    return *reinterpret_cast<SiteRecord*>(reinterpret_cast<char*>(&self) -
                                          offsetof(SiteRecord, self));
}

/// A recorder takes its samples only when an op ends. Until then the sampler's thread copies them
/// into a record of their own, and so touches no counter of the recorder's.
class LongOp {
public:
    /// Before the sampler starts.
    void keep_in(LongOpRecord& record) { record_ = &record; }
    bool is_kept() const { return record_ != nullptr; }

    /// Takes a site's `self`, which the recorder has at hand. Null while no op runs, or while the
    /// program has asked not to be timed.
    void set_site(Cost* self) { site_.store(self, std::memory_order_release); }
    void set_node(std::uint32_t number) { node_.store(number, std::memory_order_relaxed); }

    /// From the sampler's thread: all that the recorder has not taken. A `newer` site is one that
    /// has begun since `set_site`.
    void show(std::uint64_t ns, std::uint64_t samples, const SiteRecord* newer = nullptr) const {
        Cost* self = site_.load(std::memory_order_acquire);
        const SiteRecord* site = newer || !self ? newer : &site_with(*self);
        // The first sample has only just come, and is about to be taken.
        if (!site || samples < 2) {
            return clear();
        }
        store(record_->ns, ns);
        store(record_->samples, samples);
        store(record_->node, node_.load(std::memory_order_relaxed));
        store(record_->site, site->number);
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

    std::atomic<Cost*> site_{nullptr};
    std::atomic<std::uint32_t> node_{0};
    LongOpRecord* record_ = nullptr;
};

} // namespace opscope::totals
