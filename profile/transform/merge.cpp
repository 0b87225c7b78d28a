#include "profile/transform/merge.hpp"

#include "profile/method.hpp"
#include "profile/read/parse.hpp"
#include "profile/transform/natives.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace opscope::profile {
namespace {

constexpr std::size_t most_spans = std::size_t{1} << 20;

/// Where the rows of a part went in the sum.
class Moves {
public:
    void add(Index to) { to_.push_back(to); }
    void follow(Index& index) const { index = index == no_index ? no_index : to_.at(index); }

private:
    std::vector<Index> to_;
};

void add_header(Builder& builder, const Profile& part) {
    Profile& sum = builder.profile();
    if (sum.command.empty()) {
        sum.command = part.command;
    }
    sum.complete = sum.complete && part.complete;
    sum.calls_inferred = sum.calls_inferred || part.calls_inferred;
    sum.inclusive_only = sum.inclusive_only || part.inclusive_only;
    sum.has_forms = sum.has_forms || part.has_forms;
    sum.methods.insert(part.methods.begin(), part.methods.end());
    sum.runs += part.runs;
    sum.total += part.total;
    sum.overhead_ns += part.overhead_ns;
    sum.compensated = sum.compensated || part.compensated;
    if (!part.total.within(sum.total)) {
        throw std::runtime_error("the profiles' totals are too large to add up");
    }
    if (const auto start = start_time(part);
        start != 0 && (start_time(sum) == 0 || start < start_time(sum))) {
        sum.notes["start_time"] = std::to_string(start);
    }
    sum.processes.insert(sum.processes.end(), part.processes.begin(), part.processes.end());
    sum.notes.insert(part.notes.begin(), part.notes.end());
    for (const auto& warning : part.warnings) {
        builder.warn(warning);
    }
}

void add_threads(Builder& builder, std::vector<Thread>& threads, const Moves& functions) {
    auto& kept = builder.profile().threads;
    const auto spans_of = [](const Thread& t) { return t.timeline.size() + t.frames.size(); };
    std::size_t spans =
        std::transform_reduce(kept.begin(), kept.end(), std::size_t{0}, std::plus{}, spans_of);
    for (Thread& thread : threads) {
        if (spans > 0 && spans_of(thread) > 0 && spans + spans_of(thread) > most_spans) {
            thread.timeline = std::vector<Span>();
            thread.frames = std::vector<Span>();
            builder.warn("there are too many timelines: only the first are kept");
        }
        spans += spans_of(thread);
        for (Span& span : thread.timeline) {
            functions.follow(span.function);
        }
        for (Span& frame : thread.frames) {
            functions.follow(frame.function);
        }
        kept.push_back(std::move(thread));
    }
}

/// Returns where the sites went.
Moves add_sites(Builder& sum, Profile& part, const Moves& files, const Moves& functions) {
    Moves sites;
    Moves ops;
    Moves annotations;
    for (const auto& op : part.ops) {
        ops.add(sum.op(op));
    }
    for (const auto& set : part.annotations) {
        annotations.add(sum.annotations(set));
    }
    for (Site& site : part.sites) {
        functions.follow(site.function);
        files.follow(site.file);
        ops.follow(site.op);
        annotations.follow(site.annotations);
        sites.add(sum.add(site));
    }
    for (Pair& pair : part.pairs) {
        ops.follow(pair.first);
        ops.follow(pair.second);
        sum.add(pair);
    }
    return sites;
}

void add_calls(Builder& sum, Profile& part, const Moves& functions, const Moves& sites) {
    Moves natives;
    for (const auto& name : part.natives) {
        natives.add(sum.native(name));
    }
    for (Call& call : part.calls) {
        functions.follow(call.caller);
        functions.follow(call.callee);
        natives.follow(call.via);
        sum.add(call);
    }
    Moves nodes;
    for (Node& node : part.tree) {
        nodes.follow(node.parent);
        functions.follow(node.function);
        natives.follow(node.native);
        sites.follow(node.site);
        nodes.add(sum.add(node));
    }
}

void add_part(Builder& sum, Profile part) {
    add_header(sum, part);
    Moves files;
    for (const File& file : part.files) {
        files.add(sum.add(file));
    }
    Moves functions;
    for (Function& function : part.functions) {
        files.follow(function.file);
        functions.add(sum.add(function));
    }
    const Moves sites = add_sites(sum, part, files, functions);
    add_calls(sum, part, functions, sites);
    add_threads(sum, part.threads, functions);
}

Builder empty_sum(Mode mode, const std::string& clock, const Measured& measured) {
    Builder sum;
    sum.profile().mode = mode;
    sum.profile().clock = clock;
    sum.profile().measured = measured;
    sum.profile().runs = 0;
    return sum;
}

/// Sets every figure of `metric` to 0, and notes that it is not measured.
void drop(Profile& profile, Metric metric) {
    profile.measured.metrics.set(metric, false);
    for_each_cost(profile, [&](Cost& cost) { cost[metric] = 0; });
}

void drop_call_counts(Profile& profile) {
    for (Function& function : profile.functions) {
        function.calls = 0;
    }
    for (Call& call : profile.calls) {
        call.count = 0;
    }
    for (Node& node : profile.tree) {
        node.calls = 0;
    }
}

/// Sets to 0 every figure that is not `wanted`.
void keep_only(Profile& profile, const Measured& wanted) {
    if (!wanted.natives) {
        drop_natives(profile);
    }
    for (const MetricRow& metric : metrics) {
        if (!wanted.has(metric.id)) {
            drop(profile, metric.id);
        } else if (!wanted.sites_have(metric.id)) {
            for (Site& site : profile.sites) {
                site.self[metric.id] = 0;
            }
        }
    }
    if (!wanted.calls) {
        drop_call_counts(profile);
    }
    if (!wanted.has(Metric::ops)) {
        profile.pairs.clear();
        profile.sites.resize(wanted.op_time ? profile.sites.size() : 0);
        for (Site& site : profile.sites) {
            site.escapes = site.retries = 0;
            site.forms.clear();
        }
        profile.has_forms = false;
    }
    if (!wanted.has(Metric::time)) {
        for (Thread& thread : profile.threads) {
            thread.timeline.clear();
        }
        profile.overhead_ns = 0;
        profile.compensated = false;
    }
}

/// Runs of one mode can still differ in a metric that only some hosts or releases record.
void drop_unshared_metrics(Builder& sum, Profile& part) {
    const Measured of_mode = measured_in(part.mode);
    for (const MetricRow& metric : metrics) {
        if (!of_mode.has(metric.id) &&
            sum.profile().measured.has(metric.id) != part.measured.has(metric.id)) {
            drop(sum.profile(), metric.id);
            drop(part, metric.id);
            sum.warn(fmt::format("only some of the runs have {}, so those are left out",
                                 metric.figures));
        }
    }
    if (sum.profile().measured.natives != part.measured.natives) {
        sum.profile().measured.natives = false; // `finish` drops them.
        sum.warn("only some of the runs name their natives, so those are left out");
    }
}

/// A `count` run and a `sample` run are views of the same work, so the work's threads and processes
/// are there only once.
Profile mix(Profile counted, Profile sampled) {
    drop_natives(counted); // They would have no times.
    counted.processes.clear();
    Measured measured = sampled.measured;
    measured |= counted.measured;
    Builder sum = empty_sum(Mode::mixed, sampled.clock, measured);
    if (counted.command != sampled.command) {
        sum.warn(fmt::format("the counts are of `{}` but the times are of `{}`", counted.command,
                             sampled.command));
    }
    if (counted.runs != sampled.runs) {
        sum.warn(fmt::format("the counts are of {} processes but the times are of {}", counted.runs,
                             sampled.runs));
    }
    if (std::ranges::equal(counted.threads, sampled.threads, {}, &Thread::number,
                           &Thread::number)) {
        for (std::size_t i = 0; i < counted.threads.size(); ++i) {
            sampled.threads[i].self += counted.threads[i].self;
        }
        counted.threads.clear();
    }
    const std::uint32_t runs = std::max(counted.runs, sampled.runs);
    add_part(sum, std::move(sampled));
    add_part(sum, std::move(counted));
    sum.profile().runs = runs;
    return std::move(sum.profile());
}

Measured measured_by_all(const std::vector<Profile>& parts) {
    Measured all = parts.front().measured;
    for (const Profile& part : parts) {
        const bool times_add_up = all.has(Metric::time) && part.measured.has(Metric::time) &&
                                  part.clock == parts.front().clock;
        for (const MetricRow& metric : metrics) {
            if (!part.measured.has(metric.id) || (metric.uses_clock && !times_add_up)) {
                all.metrics.set(metric.id, false);
            }
        }
        all.calls = all.calls && part.measured.calls;
        all.op_time = times_add_up && all.op_time && part.measured.op_time;
        all.natives = all.natives && part.measured.natives;
    }
    all.natives = all.natives && all.has(Metric::ops); // Otherwise their sites are not kept.
    return all;
}

Mode closest_mode(const Measured& measured) {
    if (measured.has(Metric::ops)) {
        return measured.has(Metric::time) ? Mode::mixed : Mode::count;
    }
    return measured.calls ? Mode::calls : Mode::sample;
}

Profile merge_unlike(std::vector<Profile> parts) {
    std::string modes;
    for (const Profile& part : parts) {
        modes += modes.empty() ? "the profiles were recorded as " : " and ";
        modes += name_of(part.mode);
        modes += part.measured.has(Metric::time) ? " (" + part.clock + " clock)" : "";
    }
    const Measured all = measured_by_all(parts);
    if (!all.has(Metric::ops) && !all.calls && !all.has(Metric::time)) {
        throw std::runtime_error(modes + ", which have no figure in common: report on them apart");
    }
    Builder sum = empty_sum(closest_mode(all), parts.front().clock, all);
    if (std::ranges::any_of(parts, [&](const Profile& part) {
            return part.mode != Mode::mixed || part.clock != sum.profile().clock;
        })) {
        sum.warn(modes + ": only the figures that they have in common are kept");
    }
    for (Profile& part : parts) {
        keep_only(part, all);
        add_part(sum, std::move(part));
    }
    return std::move(sum.profile());
}

} // namespace

std::int64_t start_time(const Profile& profile) {
    return parsed<std::int64_t>(profile.note("start_time")).value_or(0);
}

void Merger::add(Profile part) {
    if (!assumed_start_.empty()) {
        part.notes.try_emplace("start_time", assumed_start_);
    }
    if (const auto method = noted_method(part); method && part.methods.empty()) {
        part.methods.insert(*method);
    }
    const auto [found, is_new] =
        groups_.try_emplace({part.mode, part.measured.has(Metric::time) ? part.clock : ""});
    Group& group = found->second;
    if (is_new) {
        group.first = std::move(part);
        return;
    }
    if (!group.sum) {
        group.sum = empty_sum(part.mode, part.clock, group.first.measured);
        add_part(*group.sum, std::move(group.first));
    }
    drop_unshared_metrics(*group.sum, part);
    add_part(*group.sum, std::move(part));
}

Profile Merger::finish() && {
    std::vector<Profile> parts;
    parts.reserve(groups_.size());
    for (auto& [kind, group] : groups_) {
        parts.push_back(std::move(group.sum ? group.sum->profile() : group.first));
        if (!parts.back().measured.natives) {
            drop_natives(parts.back());
        }
    }
    if (parts.empty()) {
        throw std::runtime_error("there is no profile to read");
    }
    const auto counted = std::ranges::find(parts, Mode::count, &Profile::mode);
    const auto sampled = std::ranges::find(parts, Mode::sample, &Profile::mode);
    if (counted != parts.end() && sampled != parts.end()) {
        *counted = mix(std::move(*counted), std::move(*sampled));
        parts.erase(sampled);
    }
    return parts.size() == 1 ? std::move(parts.front()) : merge_unlike(std::move(parts));
}

} // namespace opscope::profile
