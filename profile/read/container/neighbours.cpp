#include "profile/read/container/neighbours.hpp"

#include <algorithm>

namespace opscope::profile {

void Neighbours::add_site(std::uint32_t function, std::uint32_t offset, Index op,
                          std::uint64_t count) {
    sites_.push_back({function, offset, op, count});
}

void Neighbours::add_usual_op(std::uint32_t site, Index op, std::uint64_t count) {
    sites_[site - 1].usual_op = op;
    sites_[site - 1].after_usual_op = count;
}

void Neighbours::add_step(std::uint32_t after, std::uint32_t site, std::uint64_t count) {
    sites_[site - 1].in_steps += count;
    steps_[{after, site}] += count;
}

Neighbours::Link Neighbours::link(std::uint32_t from, std::uint32_t to) const {
    const Place& first = sites_[from - 1];
    const Place& second = sites_[to - 1];
    const auto step = steps_.find({from, to});
    const std::uint64_t arrivals = second.usual_op == first.op
                                       ? second.after_usual_op
                                       : second.without_steps - second.after_usual_op;
    return {first.op, second.op, second.offset - first.offset,
            step == steps_.end() ? 0 : step->second, std::min(arrivals, first.without_steps)};
}

std::vector<Neighbours::Link> Neighbours::links() const {
    // Code that was compiled twice has several sites at one offset. The busiest stands for them.
    std::map<Key, std::uint32_t> by_place;
    const auto executions = [&](std::uint32_t number) {
        return number == 0 ? 0 : sites_[number - 1].without_steps + sites_[number - 1].in_steps;
    };
    for (std::uint32_t number = 1; number <= sites_.size(); ++number) {
        if (executions(number) > 0) {
            const Place& site = sites_[number - 1];
            std::uint32_t& busiest = by_place[{site.function, site.offset}];
            busiest = executions(number) > executions(busiest) ? number : busiest;
        }
    }
    std::vector<Link> found;
    std::uint32_t previous = 0;
    for (const auto& [place, number] : by_place) {
        if (previous != 0 && sites_[previous - 1].function == place.first) {
            found.push_back(link(previous, number));
        }
        previous = number;
    }
    return found;
}

/// An op has jumped if it led to another more often than the links allow.
std::map<Index, std::uint32_t> Neighbours::sizes_of_jumps(const std::vector<Link>& links) const {
    std::map<Key, std::uint64_t> allowed;
    for (const Link& link : links) {
        allowed[{link.first, link.second}] += link.counted + link.possible;
    }
    std::map<Index, std::uint32_t> sizes;
    for (const auto& [ops, count] : counts_) {
        if (count > allowed[ops]) {
            sizes[ops.first] = UINT32_MAX;
        }
    }
    for (const Link& link : links) {
        if (const auto size = sizes.find(link.first); size != sizes.end()) {
            size->second = std::min(size->second, link.distance);
        }
    }
    return sizes;
}

std::vector<Pair> Neighbours::pairs() const {
    const bool has_offsets =
        std::ranges::any_of(sites_, [](const Place& site) { return site.offset != 0; });
    std::map<Key, Pair> found;
    for (const auto& [ops, count] : counts_) {
        found[ops] = {.first = ops.first,
                      .second = ops.second,
                      .precision = has_offsets ? Precision::counted : Precision::unknown};
    }
    const std::vector<Link> all = links();
    const auto sizes = sizes_of_jumps(all);
    for (const Link& link : all) {
        const auto size = sizes.find(link.first);
        const auto row = found.find({link.first, link.second});
        if (row != found.end() && (size == sizes.end() || size->second == link.distance)) {
            Pair& pair = row->second;
            pair.adjacent =
                std::min(pair.adjacent + link.counted + link.possible, counts_.at(row->first));
            pair.precision = link.possible > 0 ? Precision::at_most : pair.precision;
        }
    }
    std::vector<Pair> rows;
    rows.reserve(found.size());
    for (const auto& [ops, pair] : found) {
        rows.push_back(pair);
    }
    return rows;
}

} // namespace opscope::profile
