// The way from a site to its totals record.
#pragma once

#include "emitters/totals_records.hpp"
#include "lineinfo/site.hpp"

#include <cstddef>

namespace opscope::totals {

/// `site` may be a function's `entry`.
inline Cost& cost_of(const Site& site) {
    return *static_cast<Cost*>(site.prepared);
}

/// A site's twins share its record.
inline SiteRecord& record_of(const Site& site) {
    return *reinterpret_cast<SiteRecord*>(static_cast<char*>(site.prepared) -
                                          offsetof(SiteRecord, self));
}

inline Origin origin_of(const Site& site) {
    return {site.is_op() ? record_of(site).number : 0, site.traits->prepared_native};
}

} // namespace opscope::totals
