#include "profile/transform/overhead.hpp"

#include "profile/method.hpp"
#include "profile/transform/real.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace opscope::profile {
namespace {

/// One read of the processor's counter, where the prices were fitted.
constexpr double counter_ns = 11.5;

/// Null unless the run wrapped a dispatch table.
const StubPrices* stub_prices_for(const Profile& run) {
    const Language* language = noted_language(run);
    const auto method = noted_method(run);
    return language != nullptr && language->stub_prices && method && !method->is_hook()
               ? &*language->stub_prices
               : nullptr;
}

const Prices& prices_for(const Profile& run) {
    if (const StubPrices* stubs = stub_prices_for(run)) {
        return stubs->clocked;
    }
    const Language* language = noted_language(run);
    return language == nullptr ? default_prices : language->prices;
}

/// How much slower than the usual floor the lower quartile of the run's ops was. A rare wait for a
/// core does not move it, and frequent ones stretch it as they do every site.
double slowness(const Profile& run, double clock_ns, const Prices& prices) {
    constexpr std::uint64_t warm = 100;
    std::vector<std::pair<double, double>> means_and_counts;
    double ops = 0;
    for (const Site& site : run.sites) {
        const double count = real(site.self[Metric::ops]);
        // An op that no hook sees is counted with no time.
        if (site.self[Metric::ops] >= warm &&
            real(site.self[Metric::time]) > count * clock_ns / 2) {
            means_and_counts.emplace_back(real(site.self[Metric::time]) / count, count);
            ops += count;
        }
    }
    std::ranges::sort(means_and_counts);
    double below = 0;
    for (const auto& [mean, count] : means_and_counts) {
        below += count;
        if (below >= ops / 4) {
            return std::clamp(mean / (clock_ns + prices.hook), 0.25, prices.slowest);
        }
    }
    return 1;
}

/// For each function, how often control went into a frame of it, or from one into a callee.
std::vector<double> crossings(const Profile& run, const Prices& prices) {
    std::vector<double> resumes(run.functions.size());
    for (const Site& site : run.sites) {
        if (!prices.entry_op.empty() && run.ops[site.op] == prices.entry_op) {
            resumes[site.function] += real(site.self[Metric::ops]);
        }
    }
    std::vector<double> crossed(run.functions.size());
    for (const Call& call : run.calls) {
        // Resumes are not counted by caller, so they are shared out as the callee's ops were.
        const Function& callee = run.functions[call.callee];
        const double resumed = std::max(0.0, resumes[call.callee] - real(callee.calls));
        const double count =
            real(call.count) + resumed * real(call.inclusive[Metric::ops]) /
                                   std::max(1.0, real(callee.inclusive[Metric::ops]));
        crossed[call.callee] += count;
        if (call.caller != no_index) {
            crossed[call.caller] += count;
        }
    }
    return crossed;
}

/// For each site, how often it ran, or how many calls it made if that is more. One execution makes
/// several if it calls back, as a sort does, or if its callee makes tail calls.
std::vector<double> executions_or_calls(const Profile& run) {
    std::map<std::tuple<Index, std::uint32_t, std::uint32_t>, double> calls;
    for (const Call& call : run.calls) {
        calls[{call.caller, call.line, call.offset}] += real(call.count);
    }
    std::vector<double> counts;
    counts.reserve(run.sites.size());
    for (const Site& site : run.sites) {
        const auto made = calls.find({site.function, site.line, site.offset});
        counts.push_back(
            std::max(real(site.self[Metric::ops]), made == calls.end() ? 0 : made->second));
    }
    return counts;
}

/// For each site, how often it called a native.
std::vector<double> native_calls(const Profile& run) {
    std::vector<double> counts(run.sites.size());
    for (const Node& node : run.tree) {
        if (node.is_native()) {
            counts[node.site] += real(node.calls);
        }
    }
    return counts;
}

std::uint64_t at_most(double estimate, std::uint64_t limit) {
    return std::min(static_cast<std::uint64_t>(std::clamp(estimate, 0.0, real(limit))), limit);
}

} // namespace

// Timing an op costs several times what a cheap op does, and the two overlap in the processor, so
// subtracting a constant leaves noise. Instead, the cheapest hot sites of the run show the floor.
// An op near the floor gets the price of a cheap op, and time well above it is kept as measured.
std::vector<std::uint64_t> overhead_of_sites(const Profile& run, double clock_ns) {
    const Prices& prices = prices_for(run);
    const double scale = slowness(run, clock_ns, prices);
    // A clock that is a system call varies by far more than an op costs.
    const double margin = std::max(prices.margin, (clock_ns - counter_ns) * 0.3);
    const double knee = scale * (clock_ns + prices.hook + margin);
    const double half_call = scale * prices.timed_call / 2;

    // A call's overhead lands on the ops around it, in caller and callee, and lifts them above
    // the knee. So it comes out of the time there, a bounded amount for each execution or call.
    std::vector<double> room = executions_or_calls(run);
    std::vector<double> room_in_function(run.functions.size());
    for (std::size_t i = 0; i < room.size(); ++i) {
        const Cost& cost = run.sites[i].self;
        room[i] = std::clamp(real(cost[Metric::time]) - real(cost[Metric::ops]) * knee, 0.0,
                             room[i] * half_call);
        room_in_function[run.sites[i].function] += room[i];
    }
    const std::vector<double> crossed = crossings(run, prices);
    const std::vector<double> natives = native_calls(run);
    std::vector<std::uint64_t> overheads;
    overheads.reserve(run.sites.size());
    for (const Site& site : run.sites) {
        const double under_knee =
            std::min(real(site.self[Metric::time]), real(site.self[Metric::ops]) * knee);
        const double for_ops = under_knee * (1 - scale * prices.cheap_op / knee);
        const double owed = crossed[site.function] * half_call;
        const double for_calls =
            room[overheads.size()] *
            std::min(1.0, owed / std::max(1.0, room_in_function[site.function]));
        const double for_natives = std::min(natives[overheads.size()] * scale * prices.timed_native,
                                            real(site.self[Metric::time]) - under_knee - for_calls);
        overheads.push_back(at_most(for_ops + for_calls + for_natives, site.self.plain_time()));
    }
    return overheads;
}

// Most sites have one sample or none, so a site cannot pay for its own stubs. A function pays as a
// whole, and those that owe less than one sample pay together. Each pool takes the same fraction of
// all its time that could be cheap ops', which spares a sort or a sleep among them.
std::vector<std::uint64_t> overhead_of_stubs(const Profile& run, const StubWork& work) {
    const StubPrices* prices = stub_prices_for(run);
    if (prices == nullptr || work.paces == 0 || run.total[Metric::samples] == 0) {
        return {};
    }
    const double scale = work.pace_ns / work.paces / usual_pace_ns;
    const double dispatch = scale * prices->dispatch;
    const double half_call = scale * prices->call / 2;
    const double one_sample = real(run.total[Metric::time]) / real(run.total[Metric::samples]);
    const std::vector<double> crossed = crossings(run, prices->clocked);
    const std::vector<double> natives = native_calls(run);

    struct Pool {
        double owed = 0;
        double cheap_time = 0;
    };
    std::vector<Pool> pools(run.functions.size());
    std::vector<double> cheap_times;
    cheap_times.reserve(run.sites.size());
    for (const Site& site : run.sites) {
        constexpr double spread = 3; // A cheap op takes at most this many times its stub.
        const std::size_t i = cheap_times.size();
        const double count = i < work.dispatches.size() ? real(work.dispatches[i]) : 0;
        // A call's overhead may land on any op that runs as often.
        const double at_site = count * dispatch + natives[i] * scale * prices->native;
        const double own = at_site + std::min(count, crossed[site.function]) * half_call;
        cheap_times.push_back(std::min(real(site.self.plain_time()), spread * own + one_sample));
        pools[site.function].owed += at_site;
        pools[site.function].cheap_time += cheap_times.back();
    }
    Pool shared;
    for (std::size_t i = 0; i < pools.size(); ++i) {
        pools[i].owed += crossed[i] * half_call;
        if (pools[i].owed < one_sample) {
            shared.owed += pools[i].owed;
            shared.cheap_time += pools[i].cheap_time;
        }
    }

    std::vector<std::uint64_t> overheads;
    overheads.reserve(run.sites.size());
    for (const Site& site : run.sites) {
        const Pool& pool = pools[site.function].owed < one_sample ? shared : pools[site.function];
        const double fraction = std::min(prices->most, pool.owed / std::max(1.0, pool.cheap_time));
        overheads.push_back(
            at_most(fraction * cheap_times[overheads.size()], site.self.plain_time()));
    }
    return overheads;
}

std::uint64_t overhead_of_calls(const Profile& run, double clock_ns) {
    constexpr double most = 0.95; // Even an empty function costs something unprofiled.
    double calls = 0;
    for (const Function& function : run.functions) {
        calls += real(function.calls);
    }
    const std::vector<double> natives = native_calls(run);
    calls += std::reduce(natives.begin(), natives.end());
    const double estimate = calls * (2 * clock_ns + prices_for(run).lone_call);
    return at_most(std::min(estimate, most * real(run.total[Metric::time])),
                   run.total[Metric::time]);
}

} // namespace opscope::profile
