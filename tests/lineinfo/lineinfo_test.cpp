#include "lineinfo/catalog.hpp"
#include "lineinfo/site_cache.hpp"

#include <doctest/doctest.h>

#include <map>
#include <random>

using namespace opscope;

TEST_CASE("code that is described twice is kept once") {
    Catalog catalog;
    Function& f = catalog.function({"f", "a.pl", 3});
    CHECK(&catalog.function({std::string("f"), "a.pl", 3}) == &f);
    CHECK(&catalog.function({"f", "a.pl", 4}) != &f);
    CHECK(&catalog.function({"f", "b.pl", 3}) != &f);

    Site& add = catalog.site(f, {1, 4, "add"});
    CHECK(&catalog.site(f, {.offset = 1, .line = 4, .op = "add", .file = "a.pl"}) == &add);
    CHECK(&catalog.site(f, {2, 4, "add"}) != &add);
    CHECK(catalog.site(f, {2, 4, "add"}).traits == add.traits);
    CHECK(&catalog.site(f, {.offset = 1, .line = 4, .op = "add", .annotations = {{"a", "b"}}}) !=
          &add);
}

TEST_CASE("sites at one offset are told apart, and found again") {
    Catalog catalog;
    Function& f = catalog.function({"f", "a", 1});
    std::vector<const Site*> sites;
    for (std::uint32_t line = 0; line < 1000; ++line) {
        sites.push_back(&catalog.site(f, {0, line, "add"}));
        REQUIRE(sites.back()->line == line);
    }
    for (std::uint32_t line = 0; line < 1000; ++line) {
        REQUIRE(&catalog.site(f, {0, line, "add"}) == sites[line]);
    }
}

TEST_CASE("past its limits the catalog truncates visibly, and still finds what it has") {
    Catalog catalog({.functions = 1, .sites = 1});
    Function& f = catalog.function({"f", "a", 1});
    CHECK(catalog.function({"g", "a", 2}).name == "[truncated]");
    CHECK(&catalog.function({"h", "b", 3}) == &catalog.function({"g", "a", 2}));
    CHECK(&catalog.function({"f", "a", 1}) == &f);

    Site& first = catalog.site(f, {0, 1, "add"});
    CHECK(catalog.site(f, {1, 1, "mul"}).traits->op == "[truncated]");
    CHECK(catalog.site(f, {1, 1, "mul"}).traits->needs_sync);
    CHECK(&catalog.site(f, {0, 1, "add"}) == &first);
}

TEST_CASE("opcodes past the limit share one name") {
    Catalog catalog;
    Function& f = catalog.function({"f", "a", 1});
    for (std::uint32_t i = 0; i < 2 * max_opcodes; ++i) {
        const std::string name = std::to_string(i);
        REQUIRE(catalog.site(f, {i, 1, name}).traits->op ==
                (i + 1 < max_opcodes ? name : "[truncated]"));
    }
    CHECK(catalog.site(f, {0, 2, "late"}).traits->op == "[truncated]");
}

TEST_CASE("the site cache") {
    Catalog catalog;
    SiteCache cache;
    const std::array<std::uint32_t, 4> code{};
    Function& f = catalog.function({"f", "a", 1});
    Site& first = catalog.site(f, {0, 1, "add"});
    Site& second = catalog.site(f, {1, 1, "mul"});
    cache.insert(code.data(), first);
    cache.insert(&code[1], second);
    cache.insert(&code[2], f);
    REQUIRE(cache.find(&f, &code[1]) == &second);
    REQUIRE(cache.find_function(&code[2]) == &f);
    SiteCache::link(first, second, true);
    REQUIRE(SiteCache::predict(first, &code[1]) == &second);

    SUBCASE("forgets freed code, even where it was predicted") {
        cache.forget(&code[1], 2 * sizeof code[1]);
        CHECK(SiteCache::predict(first, &code[1]) == nullptr);
        CHECK(cache.find(&f, &code[1]) == nullptr);
        CHECK(cache.find_function(&code[2]) == nullptr);
        CHECK(cache.find(&f, code.data()) == &first);
    }
    SUBCASE("forgets a vast range quickly") {
        cache.forget(code.data(), std::size_t{1} << 40);
        CHECK(SiteCache::predict(first, &code[1]) == nullptr);
        CHECK(cache.find(&f, &code[1]) == nullptr);
    }
    SUBCASE("gives no site of another function") {
        CHECK(cache.find(&catalog.function({"g", "a", 2}), code.data()) == nullptr);
    }
    SUBCASE("lets two copies of one piece of code share a site") {
        cache.insert(&code[3], second);
        CHECK(cache.find(&f, &code[1]) == &second);
        cache.forget(&code[1], 1);
        CHECK(cache.find(&f, &code[3]) == &second);
    }
    SUBCASE("keeps the usual successor when another is linked") {
        SiteCache::link(first, first, true);
        CHECK(first.usual_next == &second);
        CHECK(SiteCache::predict(first, code.data()) == &first);
    }
}

TEST_CASE("a word map agrees with the standard one, and reuses the room of erased entries") {
    constexpr std::uintptr_t keys = 5000;
    std::mt19937 random(1); // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat.
    WordMap<int> ours;
    std::map<std::uintptr_t, int> theirs;
    for (int step = 0; step < 100'000; ++step) {
        const std::uintptr_t key = 8 * (1 + random() % keys);
        if (random() % 3 == 0) {
            REQUIRE(ours.erase(key) == (theirs.erase(key) == 1));
        } else {
            REQUIRE((ours.find(key) != nullptr) == theirs.contains(key));
            REQUIRE(++ours[key] == ++theirs[key]);
        }
    }
    std::size_t visited = 0;
    ours.for_each([&](int /*value*/) { ++visited; });
    CHECK(visited == theirs.size());
    CHECK(ours.capacity() <= keys);
}
