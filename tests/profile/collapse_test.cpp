#include "profile/transform/collapse.hpp"
#include "tests/profile/figures.hpp"

#include <doctest/doctest.h>

namespace opscope::test {
namespace {

using namespace profile;

std::vector<bool> some_functions(const Profile& whole, unsigned seed) {
    std::mt19937 random(seed);
    std::vector<bool> chosen(whole.functions.size());
    std::generate(chosen.begin(), chosen.end(), [&] { return random() % 4 <= seed % 4; });
    return chosen;
}

void check_function(const Profile& folded, Index index, const profile::Function& before) {
    const profile::Function& after = folded.functions[index];
    CHECK(after.calls == before.calls);
    CHECK(after.inclusive == before.inclusive);
    CHECK(before.self.within(after.self));
    Cost of_sites;
    for (const profile::Site& site : folded.sites) {
        of_sites += site.function == index ? site.self : Cost{};
    }
    CHECK(of_sites == after.self);
    Call into;
    for (const Call& call : folded.calls) {
        into.count += call.callee == index ? call.count : 0;
        into.inclusive += call.callee == index ? call.inclusive : Cost{};
    }
    CHECK(into.count == after.calls);
    CHECK(into.inclusive == after.inclusive);
}

TEST_CASE("collapsing any functions of any run loses no cost, and no call of the others") {
    for (unsigned seed = 0; seed < 60; ++seed) {
        CAPTURE(seed);
        const Profile whole = read(record<Totals>(seed).bytes);
        const std::vector<bool> chosen = some_functions(whole, seed);
        const Profile folded = collapse(whole, chosen);
        CHECK_NOTHROW(validate(folded));
        CHECK(folded.total == whole.total);
        Index next = 0;
        for (std::size_t i = 0; i < chosen.size(); ++i) {
            if (!chosen[i]) {
                check_function(folded, next++, whole.functions[i]);
            }
        }
        CHECK(std::all_of(folded.functions.begin() + next, folded.functions.end(),
                          stands_for_collapsed));
    }
}

TEST_CASE("the cost of a collapsed function that has no node goes to the stand-in") {
    Profile whole = read(record<Totals>(1).bytes);
    whole.tree = {{.self = whole.total}};
    std::vector<bool> chosen(whole.functions.size());
    chosen[0] = true;
    const Profile folded = collapse(whole, chosen);
    CHECK_NOTHROW(validate(folded));
    CHECK(folded.functions.back().name == collapsed_name);
    CHECK(folded.functions.back().self == whole.functions[0].self);
}

} // namespace
} // namespace opscope::test
