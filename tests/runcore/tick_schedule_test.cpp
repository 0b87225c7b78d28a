#include "runcore/sample/tick_schedule.hpp"

#include <doctest/doctest.h>

namespace opscope {
namespace {

constexpr Nanoseconds period = 1'000'000;

/// The time that ticks give to many regions, over their true time. As the sampler does, this asks
/// for the next tick only once something is being recorded.
double sampled_over_true(Nanoseconds length, Nanoseconds gap) {
    constexpr Nanoseconds regions = 200'000;
    TickSchedule schedule(period);
    Nanoseconds due = 0;
    Nanoseconds sampled = 0;
    for (Nanoseconds i = 1; i <= regions; ++i) {
        const Nanoseconds start = i * (length + gap);
        due = due < start ? schedule.next(start) : due;
        for (Nanoseconds last = start; due < start + length; due = schedule.next(due)) {
            sampled += schedule.weight(due - last, last == start);
            last = due;
        }
    }
    return static_cast<double>(sampled) / static_cast<double>(regions * length);
}

TEST_CASE("regions of any length are sampled for their true time, on average") {
    for (const Nanoseconds length : {period / 50, period / 3, period, 3 * period}) {
        for (const Nanoseconds gap : {period / 100, period / 2, 20 * period}) {
            CAPTURE(length);
            CAPTURE(gap);
            CHECK(sampled_over_true(length, gap) == doctest::Approx(1).epsilon(0.03));
        }
    }
}

TEST_CASE("a sampler that is restarted before its tick does not put the tick off") {
    TickSchedule schedule(period);
    const Nanoseconds due = schedule.next(0);
    for (Nanoseconds now = 0; now < due; now += period / 10) {
        CHECK(schedule.next(now) == due);
    }
    CHECK(schedule.next(due) > due);
}

TEST_CASE("a late tick weighs all the time since the last one") {
    CHECK(TickSchedule(period).weight(7 * period, false) == 7 * period);
    CHECK(TickSchedule(period).weight(7 * period, true) == 7 * period);
}

} // namespace
} // namespace opscope
