#include "emitters/totals.hpp"

#include <cstddef>
#include <utility>

namespace opscope {

using namespace totals;

namespace {

SiteRecord& record_of(const Site& site) {
    return *reinterpret_cast<SiteRecord*>(static_cast<char*>(site.prepared) -
                                          offsetof(SiteRecord, self));
}

} // namespace

Totals::Totals(ChunkFile& file, ThreadId thread)
    : routes_(std::size_t{1} << route_bits), arena_(file, thread) {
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
    FunctionRecord& record = arena_.add(
        FunctionRecord{{}, {}, text(function.name), text(function.file), function.line, 0});
    function.entry.prepared = &record.unplaced;
    function.prepared =
        &functions_.emplace_back(Tally{static_cast<std::uint32_t>(functions_.size() + 1), 0});
}

void Totals::define(Site& site) {
    if (raw(site.op_id) >= opcodes_.size()) {
        opcodes_.resize(raw(site.op_id) + 1);
    }
    Opcode& opcode = opcodes_[raw(site.op_id)];
    if (opcode.text == 0) {
        opcode.text = text(site.op);
    }
    SiteRecord record{};
    record.function = static_cast<Tally*>(site.function->prepared)->number;
    record.op = opcode.text;
    record.offset = site.offset;
    record.line = site.line;
    record.file = site.file.empty() ? 0 : text(site.file);
    record.annotations = annotations(*site.annotations);
    site.prepared = &arena_.add(record).self;
}

void Totals::op(const Site& site, Nanoseconds time) {
    count(*std::exchange(last_op_, &site), site);
    charge(site, time);
    mark(other_nodes_plus_one_.ns + node_cost_->ns - 1);
}

void Totals::escape(const Site& site) {
    ++record_of(site).escapes;
}

void Totals::count_stray(const Site& previous, const Site& site) {
    const bool is_pair = previous.id != SiteId::none;
    if (!site.usually_after) {
        site.usually_after = &previous;
        record_of(site).usually_after = is_pair ? opcodes_[raw(previous.op_id)].text : 0;
        return;
    }
    ++record_of(site).strays;
    if (is_pair) {
        const auto& followers = opcodes_[raw(previous.op_id)].followers;
        std::uint64_t* pair =
            raw(site.op_id) < followers.size() ? followers[raw(site.op_id)] : nullptr;
        ++*(pair ? pair : add_pair(previous.op_id, site.op_id));
    }
}

[[gnu::noinline]] std::uint64_t* Totals::add_pair(OpId first, OpId second) {
    const Untimed scope = untimed();
    Opcode& opcode = opcodes_[raw(first)];
    opcode.followers.resize(opcodes_.size());
    PairRecord& record = arena_.add(PairRecord{{}, 0, opcode.text, opcodes_[raw(second)].text});
    return opcode.followers[raw(second)] = &record.count;
}

Totals::Route Totals::find_route(const Site* from, const Tally& callee) {
    const Untimed scope = untimed();
    CallRecord*& call = calls_[Words<2>{word(from), callee.number}];
    if (!call) {
        CallRecord record{};
        record.callee = callee.number;
        if (from) {
            record.caller = static_cast<Tally*>(from->function->prepared)->number;
            record.offset = from->offset;
            record.line = from->line;
        }
        call = &arena_.add(record);
    }
    return {from, &callee, node_, call, &tree_.child(*node_, callee.number)};
}

void Totals::fill_timeline(Nanoseconds elapsed, bool in_guest) {
    timeline_.fill(elapsed, in_guest && !frames_.empty() ? frames_.back().callee->number : 0);
}

} // namespace opscope
