#include "profile/window/prune.hpp"

#include <algorithm>

namespace opscope::profile {
namespace {

using namespace totals;

bool is_zero(const totals::Cost& cost) {
    return cost.ops == 0 && cost.ns == 0 && cost.samples == 0;
}

bool is_zero(const Parts& parts) {
    return parts.wait_ns == 0 && parts.gc_ns == 0;
}

/// Keeps the rows that pass `has_figures` or that something refers to, and numbers them anew.
/// `for_each_reference` calls its argument with every reference to one of `rows`.
template <class Row, class HasFigures, class ForEachReference>
void keep_used(std::vector<Row>& rows, HasFigures has_figures,
               ForEachReference for_each_reference) {
    std::vector<std::uint32_t> numbers(rows.size() + 1);
    for_each_reference([&](const std::uint32_t& number) {
        if (number != 0) {
            numbers[checked_number(number, rows.size())] = 1;
        }
    });
    std::vector<Row> kept;
    for (std::size_t i = 0; i < rows.size(); ++i) {
        if (numbers[i + 1] != 0 || has_figures(rows[i])) {
            kept.push_back(rows[i]);
            numbers[i + 1] = static_cast<std::uint32_t>(kept.size());
        }
    }
    rows = std::move(kept);
    for_each_reference([&](std::uint32_t& number) { number = numbers[number]; });
}

void prune_nodes(Records& all) {
    const auto has_figures = [](const Records::Node& node) {
        return node.record.calls != 0 || !is_zero(node.record.self);
    };
    const auto for_each_outer_reference = [&](auto visit) {
        for (NativeRecord& native : all.natives) {
            visit(native.node);
        }
        for (PlacePartsRecord& place : all.place_parts) {
            visit(place.node);
        }
        visit(all.long_op.node);
    };
    // A node is needed by its children too, which come after it, but only by those that stay.
    std::vector<bool> is_needed(all.nodes.size() + 1);
    const auto need = [&](std::uint32_t number) {
        is_needed[number < is_needed.size() ? number : 0] = true;
    };
    for_each_outer_reference(need);
    for (std::size_t i = all.nodes.size(); i-- > 0;) {
        Records::Node& node = all.nodes[i];
        if (is_needed[i + 1] || has_figures(node)) {
            need(node.record.parent);
        } else {
            node.record.parent = 0;
        }
    }
    keep_used(all.nodes, has_figures, [&](auto visit) {
        for_each_outer_reference(visit);
        for (Records::Node& node : all.nodes) {
            visit(node.record.parent);
        }
    });
}

void prune_calls(Records& all) {
    keep_used(
        all.calls,
        [](const Records::Call& call) {
            return call.record.count != 0 || !is_zero(call.record.inclusive);
        },
        [&](auto visit) {
            for (CallPartsRecord& parts : all.call_parts) {
                visit(parts.call);
            }
        });
    for (std::uint32_t i = 0; i < all.calls.size(); ++i) {
        all.calls[i].tail.number = i + 1;
    }
}

void prune_sites(Records& all) {
    keep_used(
        all.sites, [](const SiteRecord& site) { return site.escapes != 0 || !is_zero(site.self); },
        [&](auto visit) {
            for (StoredStep& step : all.steps) {
                visit(step.record.after);
                visit(step.record.dispatched);
                std::ranges::for_each(step.sites, visit);
            }
            for (Records::Node& node : all.nodes) {
                visit(node.via.site);
            }
            for (NativeRecord& native : all.natives) {
                visit(native.origin.site);
            }
            for (PlacePartsRecord& place : all.place_parts) {
                visit(place.origin.site);
            }
            visit(all.long_op.site);
        });
    for (std::uint32_t i = 0; i < all.sites.size(); ++i) {
        all.sites[i].number = i + 1;
    }
}

void prune_functions(Records& all) {
    keep_used(
        all.functions, [](const FunctionRecord& function) { return !is_zero(function.unplaced); },
        [&](auto visit) {
            for (SiteRecord& site : all.sites) {
                visit(site.function);
            }
            for (Records::Call& call : all.calls) {
                visit(call.record.caller);
                visit(call.record.callee);
            }
            for (Records::Node& node : all.nodes) {
                visit(node.record.function);
            }
            for (PlacePartsRecord& place : all.place_parts) {
                visit(place.function);
            }
            if (all.timeline) {
                std::ranges::for_each(all.timeline->slots, visit);
            }
        });
}

/// A running process changes its long op and its timeline in place, so those may name a record
/// that came too late for us.
void forget_late_references(Records& all) {
    if (all.long_op.site == 0 || all.long_op.site > all.sites.size() ||
        all.long_op.node > all.nodes.size()) {
        all.long_op = {};
    }
    if (all.timeline) {
        std::ranges::replace_if(
            all.timeline->slots,
            [&](std::uint32_t number) { return number > all.functions.size(); }, 0);
    }
}

} // namespace

void prune(Records& records) {
    forget_late_references(records);
    std::erase_if(records.pairs, [](const auto& pair) { return pair.count == 0; });
    std::erase_if(records.steps, [](const auto& step) { return step.count == 0; });
    std::erase_if(records.natives, [](const auto& native) {
        return native.calls == 0 && native.ns == 0 && native.samples == 0;
    });
    std::erase_if(records.place_parts, [](const auto& place) { return is_zero(place.parts); });
    std::erase_if(records.call_parts, [](const auto& call) { return is_zero(call.parts); });
    prune_nodes(records);
    prune_calls(records);
    prune_sites(records);
    prune_functions(records);
}

} // namespace opscope::profile
