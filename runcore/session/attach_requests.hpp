// Reads the requests in an `AttachPage`, and drops those that are not being renewed.
#pragma once

#include "runcore/session/attach_page.hpp"

#include <atomic>

namespace opscope {

/// An `opscope attach` that has been killed or stopped must not leave the program recording.
class AttachRequests {
public:
    bool has_any(AttachPage& page, Nanoseconds now) {
        bool found = false;
        for (std::size_t i = 0; i < seen_.size(); ++i) {
            const std::atomic_ref request(page.requests[i]);
            std::uint64_t value = request;
            if (value != seen_[i].value) {
                seen_[i] = {value, now};
            } else if (value != 0 && now - seen_[i].since > AttachPage::request_lifetime) {
                request.compare_exchange_strong(value, 0);
            }
            found = found || request != 0;
        }
        return found;
    }

private:
    struct Seen {
        std::uint64_t value = 0;
        Nanoseconds since = 0;
    };

    std::array<Seen, std::tuple_size_v<decltype(AttachPage::requests)>> seen_{};
};

} // namespace opscope
