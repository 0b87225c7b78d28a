#include "emitters/timeline.hpp"

namespace opscope::totals {

void Timeline::fill(Nanoseconds elapsed, std::uint32_t function) {
    constexpr Nanoseconds first_slot_ns = 125;
    if (!record_) {
        record_ = &arena_.add(TimelineRecord{{}, first_slot_ns, 0, {}});
    }
    while (record_->used * record_->slot_ns < elapsed) {
        if (record_->used >= record_->slots.size()) {
            coarsen();
        } else {
            record_->slots[record_->used] = function;
            ++record_->used;
        }
        if (record_->slot_ns == 0) { // A forked child's disowned record, which is all zeros.
            return;
        }
    }
    filled_until_ = record_->used * record_->slot_ns;
}

// Keeping every other slot is sampling at half the rate, so no function is favoured.
void Timeline::coarsen() {
    const std::size_t half = record_->slots.size() / 2;
    for (std::size_t i = 0; i < half; ++i) {
        record_->slots[i] = record_->slots[2 * i];
    }
    record_->used = half;
    record_->slot_ns *= 2;
}

} // namespace opscope::totals
