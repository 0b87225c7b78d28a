#include "emitters/breakdown.hpp"

#include "emitters/site_record.hpp"

namespace opscope::totals {

NativeRecord& Breakdown::native(const Site& site, std::uint32_t node) {
    NativeRecord*& record = natives_[Words<2>{word(&site), node}];
    if (!record) [[unlikely]] {
        record = &arena_.add(NativeRecord{{}, 0, 0, 0, origin_of(site), node, 0});
    }
    return *record;
}

Parts& Breakdown::parts_at(const Site& site, std::uint32_t node, std::uint32_t function) {
    PlacePartsRecord*& record = places_[Words<2>{word(&site), node}];
    if (!record) {
        record = &arena_.add(PlacePartsRecord{{}, {}, origin_of(site), node, function});
    }
    return record->parts;
}

Parts& Breakdown::parts_of(const CallRecord& call) {
    CallPartsRecord*& record = calls_[Words<2>{word(&call), 0}];
    if (!record) {
        const auto* tail = reinterpret_cast<const CallTail*>(&call + 1);
        record = &arena_.add(CallPartsRecord{{}, {}, tail->number, 0});
    }
    return record->parts;
}

} // namespace opscope::totals
