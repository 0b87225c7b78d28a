// The texts, functions and sites that one thread's totals records define, and what each has cost.
#pragma once

#include "profile/builder.hpp"
#include "profile/read/container/stored_records.hpp"

namespace opscope::profile {

inline Cost cost_of(const totals::Cost& stored) {
    return {stored.ops, stored.ns, stored.samples};
}

/// Adds them to the profile, and finds them again by their numbers in the file. A number that names
/// nothing, or a cost that is too large, throws `BadRecord`.
class Definitions {
public:
    /// This thread's part in the figures of a function, whose row all threads share.
    struct Tally {
        Index function;
        Cost self;
        Cost inclusive;
        Cost unplaced{}; ///< The part of `self` that belongs to none of its sites.
    };

    explicit Definitions(Builder& builder) : builder_(builder) {}

    void read_text(std::string_view record) { texts_.emplace_back(text_in(record)); }
    void read_annotations(std::string_view record);
    void add(const totals::FunctionRecord& stored);
    /// Returns the site's number.
    std::uint32_t add(const totals::SiteRecord& stored);

    // A running process changes some records in place, so those may name one that came too late
    // for us.
    [[nodiscard]] bool has_text(std::uint32_t number) const { return number - 1 < texts_.size(); }
    [[nodiscard]] bool has_site(std::uint32_t number) const { return number - 1 < sites_.size(); }

    [[nodiscard]] const std::string& text(std::uint32_t number) const {
        return numbered(texts_, number);
    }
    Tally& tally(std::uint32_t function) { return numbered(functions_, function); }
    std::vector<Tally>& tallies() { return functions_; }
    /// `no_index` for 0.
    Index function_row(std::uint32_t number) {
        return number == 0 ? no_index : tally(number).function;
    }
    [[nodiscard]] Index site_row(std::uint32_t number) const {
        return numbered(sites_, number).row;
    }
    Site& site(std::uint32_t number) { return builder_.profile().sites[site_row(number)]; }
    /// The number of the site's function.
    [[nodiscard]] std::uint32_t function_of(std::uint32_t site) const {
        return numbered(sites_, site).function;
    }

    /// Adds to the self cost of a function, and to the totals of the thread and the profile.
    void charge(Tally& tally, const Cost& cost);
    /// The same for a site's function, and for the site too.
    void charge_site(std::uint32_t number, const Cost& cost);
    [[nodiscard]] const Cost& total() const { return total_; }

private:
    struct DefinedSite {
        Index row;
        std::uint32_t function;
    };

    Builder& builder_;
    std::vector<std::string> texts_;
    std::vector<Index> annotations_;
    std::vector<Tally> functions_;
    std::vector<DefinedSite> sites_;
    Cost total_;
};

} // namespace opscope::profile
