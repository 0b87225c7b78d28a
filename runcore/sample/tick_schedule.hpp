// When the sampler ticks, and how much time a tick stands for.
#pragma once

#include "lineinfo/ids.hpp"

#include <algorithm>
#include <random>

namespace opscope {

/// A tick is as likely to fall at one moment of a recording as at any other. So a region or a
/// thread that is shorter than the period still gets its true time, on average.
class TickSchedule { // NOLINT(cert-msc32-c,cert-msc51-cpp): any random sequence will do.
public:
    explicit TickSchedule(Nanoseconds period) : period_(period) {}

    /// When the next tick is due.
    Nanoseconds next(Nanoseconds now) {
        if (now < due_) { // The sleep was cut short, as when the sampler steps aside for a fork.
            return due_;
        }
        // Uneven intervals cannot fall into step with a loop in the program.
        const Nanoseconds interval = between(period_ * 3 / 4, period_ * 5 / 4);
        due_ += interval;
        if (due_ < now) { // The sampler was late, or had nothing to sample.
            due_ = now + between(0, interval);
        }
        return due_;
    }

    /// A tick weighs the time that has `passed` since the last, however late it comes. A
    /// recording's first tick makes up for the time that will be left after its last.
    Nanoseconds weight(Nanoseconds passed, bool is_first) const {
        return is_first ? std::max(passed, period_) : passed;
    }

    /// The most time between two ticks, unless the sampler is held up.
    Nanoseconds longest_interval() const { return period_ * 3 / 2; }

private:
    Nanoseconds between(Nanoseconds least, Nanoseconds most) {
        return std::uniform_int_distribution(least, most)(random_);
    }

    Nanoseconds period_;
    Nanoseconds due_ = 0;
    std::minstd_rand random_;
};

} // namespace opscope
