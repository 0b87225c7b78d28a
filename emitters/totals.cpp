#include "emitters/totals.hpp"

#include <boost/container/small_vector.hpp>

#include <cstring>
#include <utility>

namespace opscope {

using namespace totals;

Totals::Totals(ChunkFile& file, ThreadId thread) : arena_(file, thread) {
    node_ = &tree_.root();
    node_cost_ = &node_->record->self;
}

std::uint32_t Totals::text(std::string_view bytes) {
    const auto [entry, added] =
        texts_.try_emplace(bytes, static_cast<std::uint32_t>(texts_.size() + 1));
    if (added) {
        arena_.add(TextRecord{{}, bytes.size()}, bytes);
    }
    return entry->second;
}

std::uint32_t Totals::annotations(const Annotations& set) {
    if (set.empty()) {
        return 0;
    }
    const auto [entry, added] = annotation_sets_.try_emplace(
        Words<1>{word(&set)}, static_cast<std::uint32_t>(annotation_sets_.size() + 1));
    if (added) {
        std::vector<std::uint32_t> numbers;
        for (const auto& [name, value] : set) {
            numbers.push_back(text(name));
            numbers.push_back(text(value));
        }
        arena_.add(AnnotationsRecord{{}, set.size()},
                   {reinterpret_cast<char*>(numbers.data()), numbers.size() * sizeof numbers[0]});
    }
    return entry->second;
}

void Totals::define(Function& function) {
    FunctionRecord& record = arena_.add(FunctionRecord{
        {}, {}, text(function.name), text(function.file), function.line, function.variant});
    function.entry.prepared = &record.unplaced;
    function.prepared =
        &functions_.emplace_back(Tally{static_cast<std::uint32_t>(functions_.size() + 1), 0});
}

void Totals::define(Site& site) {
    const Traits& traits = *site.traits;
    if (traits.prepared == 0) {
        traits.prepared = text(traits.op);
    }
    SiteRecord record{};
    record.function = static_cast<Tally*>(site.function->prepared)->number;
    record.number = ++sites_;
    record.op = traits.prepared;
    record.offset = site.offset;
    record.line = site.line;
    record.file = traits.file.empty() ? 0 : text(traits.file);
    record.annotations = annotations(*traits.annotations);
    site.prepared = &arena_.add(record).self;
}

void Totals::define_twin(Site& twin, const Site& site) {
    if (twin.traits->prepared == 0) {
        twin.traits->prepared_native = text(twin.traits->native);
        twin.traits->prepared = site.traits->prepared;
    }
    twin.prepared = site.prepared;
}

void Totals::enter(Function& function, const Site* from, Entry entry) {
    open_call(function, from, entry);
    last_ops_.push() = &function.entry;
}

void Totals::leave() {
    close_call();
    last_ops_.pop();
}

void Totals::op(const Site& site, Nanoseconds time) {
    count(*std::exchange(last_ops_.top(), &site), site);
    charge(site, time);
    mark(other_nodes_plus_one_.ns + node_cost_->ns - 1);
}

void Totals::charge(const Site& site, const Sample& sample) {
    charge(site, sample.time);
    cost_of(site).samples += sample.ticks;
    node_cost_->samples += sample.ticks;
    if (site.is_in_native()) {
        native_at(site).samples += sample.ticks;
    }
    if (sample.parts.wait_ns == 0 && sample.parts.gc_ns == 0) {
        return;
    }
    const std::uint32_t function = static_cast<Tally*>(site.function->prepared)->number;
    breakdown_.parts_at(site, node_->number, function) += sample.parts;
    // Few samples have parts, so they pay for a walk of the stack, and calls pay nothing.
    ++samples_with_parts_;
    for (const Frame& frame : frames_) {
        if (std::exchange(frame.callee->last_sample, samples_with_parts_) != samples_with_parts_) {
            breakdown_.parts_of(*frame.call) += sample.parts;
        }
    }
}

LongOp& Totals::long_op() {
    if (!long_op_.is_kept()) {
        long_op_.keep_in(arena_.add(LongOpRecord{}), arena_.add(LongOpPartsRecord{}));
    }
    return long_op_;
}

void Totals::add_pace(Nanoseconds time) {
    if (!pace_) {
        pace_ = &arena_.add(PaceRecord{});
    }
    pace_->ns += time;
    ++pace_->count;
}

void Totals::escape(const Site& site) {
    ++record_of(site).escapes;
}

void Totals::count_new_pair(const Site& previous, const Site& site) {
    SiteRecord& record = record_of(site);
    const std::uint32_t first = previous.traits->prepared;
    if (record.self.ops == 0) {
        record.usually_after = first;
    } else {
        const Untimed scope = untimed();
        ++record.after_other_ops;
        pairs_[pair_key(first, site.traits->prepared)] =
            first == 0 ? &first_ops_
                       : &arena_.add(PairRecord{{}, 1, first, site.traits->prepared}).count;
    }
    count_usual(site);
}

// Code that is freed and compiled again must not make the profile grow, so it gets its old records.
std::uint64_t& Totals::step_counter(const Site& after, std::span<const Site* const> sites,
                                    const Site* dispatched, std::string_view form, bool is_retry,
                                    bool may_repeat) {
    StepRecord wanted{};
    wanted.after = after.is_op() ? record_of(after).number : 0;
    wanted.dispatched = dispatched ? record_of(*dispatched).number : 0;
    wanted.form = form.empty() ? 0 : text(form);
    wanted.is_retry = is_retry ? 1 : 0;
    wanted.sites = static_cast<std::uint16_t>(sites.size());
    boost::container::small_vector<std::uint32_t, 4> numbers;
    for (const Site* site : sites.first(wanted.sites)) {
        numbers.push_back(record_of(*site).number);
    }
    const std::string_view tail(reinterpret_cast<char*>(numbers.data()),
                                numbers.size() * sizeof numbers[0]);
    if (!may_repeat) {
        return *add_step(wanted, tail).counter;
    }
    const std::uint64_t hash = WordsHash{}(Words<3>{pair_key(wanted.after, wanted.dispatched),
                                                    pair_key(wanted.form, wanted.is_retry),
                                                    std::hash<std::string_view>{}(tail)});
    StoredStep& known = steps_[hash | 1];
    constexpr std::size_t fields = sizeof wanted - offsetof(StepRecord, after);
    if (!known.record || std::memcmp(&known.record->after, &wanted.after, fields) != 0 ||
        std::string_view(reinterpret_cast<const char*>(known.record + 1), tail.size()) != tail) {
        known = add_step(wanted, tail);
    }
    return *known.counter;
}

Totals::StoredStep Totals::add_step(const StepRecord& step, std::string_view sites) {
    if (spare_counters_.empty()) {
        spare_counters_ = arena_.add(StepCountsRecord{}).counts;
    }
    const StoredStep stored{&arena_.add(step, sites), spare_counters_.data()};
    spare_counters_ = spare_counters_.subspan(1);
    return stored;
}

std::optional<Totals::CountedCall> Totals::counted_call(const Route& route, Entry entry) {
    if (route.parent->function == 0) {
        return std::nullopt;
    }
    return CountedCall{&route.parent->record->self,
                       route.child->record,
                       route.call,
                       route.parent->number,
                       route.child->number,
                       static_cast<std::uint8_t>(entry == Entry::start),
                       route.callee->on_stack == 1};
}

// No time has been charged since the call began, so it is not too late to open those figures.
void Totals::complete_open_call(const Function& function, const Site* from) {
    const Route& route = route_to(function, from);
    const auto without_ops = [](const Cost& cost) { return Cost{0, cost.ns, cost.samples}; };
    frames_.push() = {route.callee, route.call, node_};
    other_nodes_plus_one_ += without_ops(*node_cost_);
    if (route.callee->on_stack++ == 0) {
        route.call->inclusive -= without_ops(other_nodes_plus_one_);
    }
    node_ = route.child;
    node_cost_ = &node_->record->self;
    other_nodes_plus_one_ -= without_ops(*node_cost_);
}

void Totals::find_route(Route& route, const Site* from, Tally& callee) {
    const Untimed scope = untimed();
    const Origin via = from && from->is_in_native() ? origin_of(*from) : Origin{};
    CallRecord*& call = calls_[Words<2>{word(from), callee.number}];
    if (!call) {
        CallRecord record{};
        record.callee = callee.number;
        if (from) {
            record.caller = static_cast<Tally*>(from->function->prepared)->number;
            record.offset = from->offset;
            record.line = from->line;
        }
        call = &arena_.add_with(record,
                                CallTail{static_cast<std::uint32_t>(calls_.size()), via.native});
    }
    route = {from, &callee, node_, call, &tree_.child(*node_, callee.number, via)};
}

void Totals::fill_timeline(Nanoseconds elapsed, bool in_guest) {
    timeline_.fill(elapsed, in_guest && !frames_.empty() ? frames_.top().callee->number : 0);
}

} // namespace opscope
