// Whether recording is on: switched outright, or held on by regions of the program.
#pragma once

#include <cstddef>
#include <cstdint>

namespace opscope {

/// What `Regions::end` needs to know of the matching `begin`.
struct Region {
    bool was_on = false;
    std::uint32_t stops = 0; ///< How often recording had been stopped outright.
};

/// Regions may nest, and may overlap on different threads. Recording is on from the first `begin`
/// to the last `end`, and then goes back to the state before.
class Regions {
public:
    explicit Regions(bool on) : on_(on) {}

    bool is_on() const { return on_; }
    std::size_t open() const { return open_; }

    /// A region that was left by longjmp never ends, so a stop forgets those that are open.
    void set(bool on) {
        if (!on) {
            open_ = 0;
            ++stops_;
        }
        on_ = on;
    }

    Region begin() {
        const Region region{on_, stops_};
        if (open_++ == 0) {
            on_outside_ = on_;
        }
        on_ = true;
        return region;
    }

    void end(Region region) {
        const bool was_forgotten = region.stops != stops_;
        open_ -= was_forgotten ? 0 : 1;
        if (open_ == 0) {
            on_ = was_forgotten ? region.was_on : on_outside_;
        }
    }

private:
    bool on_;
    bool on_outside_ = false;
    std::size_t open_ = 0;
    std::uint32_t stops_ = 0;
};

} // namespace opscope
