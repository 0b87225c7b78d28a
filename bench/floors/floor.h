/* The least that any profiler must do at each event. FLOOR_CLOCK adds a read of the clock, and
 * FLOOR_CALLS hooks calls and returns instead of ops. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

static volatile uint64_t floor_time;

static inline void read_clock(void) {
#if defined(__x86_64__)
    floor_time = __builtin_ia32_rdtsc();
#else
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    floor_time = (uint64_t)now.tv_nsec;
#endif
}
