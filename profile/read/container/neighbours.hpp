// Works out how often the two ops of a pair were neighbours in the code, for one thread.
#pragma once

#include "profile/profile.hpp"

#include <map>

namespace opscope::profile {

/// A profile has neither the size of an op nor the code that never ran. So a site's neighbour is
/// the next site that ran, by offset. An op that is seen to jump may also jump over code that never
/// ran, so its neighbour must be no further away than it is at any other site of that op.
///
/// Sites are numbered from 1, in the order of `add_site`.
class Neighbours {
public:
    void add_site(std::uint32_t function, std::uint32_t offset, Index op, std::uint64_t count);
    /// `count` of the site's executions followed `op`, and none of the others did.
    void add_usual_op(std::uint32_t site, Index op, std::uint64_t count);
    /// Executions of `site` that `add_site` did not count. They followed the site `after`, or 0.
    void add_step(std::uint32_t after, std::uint32_t site, std::uint64_t count);
    /// Every pair of the thread, those of `add_usual_op` and `add_step` too.
    void add_pair(const Pair& pair) { counts_[{pair.first, pair.second}] += pair.count; }

    /// The pairs with their `adjacent` and `precision`, and with a `count` of 0.
    [[nodiscard]] std::vector<Pair> pairs() const;

private:
    struct Place {
        std::uint32_t function;
        std::uint32_t offset;
        Index op;
        std::uint64_t without_steps;
        std::uint64_t in_steps = 0;
        Index usual_op = no_index;
        std::uint64_t after_usual_op = 0;
    };

    /// From a site to the next that ran.
    struct Link {
        Index first;
        Index second;
        std::uint32_t distance;
        std::uint64_t counted;
        std::uint64_t possible; ///< At most this many more, which no step counted.
    };

    using Key = std::pair<std::uint32_t, std::uint32_t>;

    [[nodiscard]] std::vector<Link> links() const;
    [[nodiscard]] Link link(std::uint32_t from, std::uint32_t to) const;
    [[nodiscard]] std::map<Index, std::uint32_t>
    sizes_of_jumps(const std::vector<Link>& links) const;

    std::vector<Place> sites_;
    std::map<Key, std::uint64_t> steps_;  ///< By the two sites' numbers.
    std::map<Key, std::uint64_t> counts_; ///< By the two ops.
};

} // namespace opscope::profile
