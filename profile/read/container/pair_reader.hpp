// Gathers one thread's op pairs, which lie in its pair records, its sites and its steps.
#pragma once

#include "profile/read/container/definitions.hpp"
#include "profile/read/container/neighbours.hpp"

namespace opscope::profile {

class PairReader {
public:
    PairReader(Builder& builder, Definitions& defined) : builder_(builder), defined_(defined) {}

    /// Every site, in order, once it has been defined as `number`.
    void add_site(std::uint32_t number, const totals::SiteRecord& stored);
    void add_pair(const totals::PairRecord& stored);
    void add_step(const StoredStep& step);

    /// Adds the pairs that the sites hold, and how often the ops of each pair were neighbours.
    void finish();

private:
    /// A site, and the op that it nearly always followed.
    struct UsualPair {
        std::uint32_t text; ///< Of the first op. It may be defined after the site.
        std::uint32_t site;
        std::uint64_t count;
    };

    void add(const Pair& pair);
    Index op_named(std::uint32_t text) { return builder_.op(defined_.text(text)); }

    Builder& builder_;
    Definitions& defined_;
    std::vector<UsualPair> usual_pairs_;
    Neighbours neighbours_;
};

} // namespace opscope::profile
