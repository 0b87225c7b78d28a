#include "lineinfo/catalog.hpp"

#include "lineinfo/word_map.hpp"

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <algorithm>
#include <deque>
#include <set>

namespace opscope {

namespace {

constexpr std::size_t most_variants = 200;

Words<3> identity(const Site& site) {
    return {word(site.function), word(site.traits), std::uint64_t{site.offset} << 32 | site.line};
}

bool needs_sync(const SiteInfo& info) {
    return info.needs_sync || info.kind == OpKind::fatal;
}

/// Sites that are close in their function get keys that are close too, which spares cache misses.
std::uintptr_t first_key(const Site& site) {
    constexpr std::uint32_t neighbours = 64;
    const Words<2> stretch{word(site.function), site.offset / neighbours};
    return (WordsHash{}(stretch) | 1) * neighbours + site.offset % neighbours;
}

/// For a site whose `key` another has taken.
std::uintptr_t next_key(const Site& site, std::uintptr_t key) {
    return WordsHash{}(Words<2>{key, WordsHash{}(identity(site))}) | 1;
}

} // namespace

// Equal texts share an address here, so the keys of the other tables hold addresses.
struct Catalog::Tables {
    CatalogLimits limits;
    std::deque<std::string> texts;
    tsl::robin_set<std::string_view> text_index;
    Annotations no_annotations;
    std::set<Annotations> annotations;
    tsl::robin_set<std::string_view> opcodes;
    Blocks<Function> functions;
    tsl::robin_map<Words<3>, Function*, WordsHash, WordsEqual> function_index;
    tsl::robin_map<Words<3>, std::size_t, WordsHash, WordsEqual> variants;
    Blocks<Traits> all_traits;
    tsl::robin_map<Words<3>, Traits*, WordsHash, WordsEqual> traits_index;
    /// Of ops with no file or annotations of their own, by where the host keeps the op's name.
    std::array<const Traits*, 256> recent_traits{};
    Blocks<Site> sites;
    WordMap<Site*> site_index;

    /// Returns null data for a text that is new, unless it may `grow`.
    std::string_view text(std::string_view wanted, bool grow = true) {
        if (const auto found = text_index.find(wanted); found != text_index.end()) {
            return *found;
        }
        return grow ? *text_index.insert(texts.emplace_back(wanted)).first : std::string_view{};
    }

    std::string_view opcode(std::string_view name) {
        if (const auto found = opcodes.find(name); found != opcodes.end()) {
            return *found;
        }
        const bool full = opcodes.size() + 1 >= max_opcodes;
        return *opcodes.insert(text(full ? truncated_name : name)).first;
    }

    Function* function(const FunctionInfo& info, bool grow) {
        const std::string_view name = text(info.name, grow);
        const std::string_view file = text(info.file, grow);
        const Words<3> place{word(name.data()), word(file.data()), info.line};
        const Words<3> key{place[0], place[1], std::uint64_t{info.variant} << 32 | info.line};
        if (const auto found = function_index.find(key); found != function_index.end()) {
            return found->second;
        }
        if (!grow) {
            return nullptr;
        }
        // A program may compile new code under one name without end.
        if (info.variant != 0 && ++variants[place] > most_variants) {
            return function({info.name, info.file, info.line, info.ns}, grow);
        }
        Function& added = functions.add();
        added.variant = info.variant;
        added.entry.function = &added;
        added.id = static_cast<FunctionId>(functions.size());
        added.line = info.line;
        added.name = name;
        added.file = file;
        added.ns = info.ns.empty() ? name : text(info.ns);
        return function_index[key] = &added;
    }

    const Annotations* annotation_set(const Annotations& wanted, bool grow) {
        if (wanted.empty()) {
            return &no_annotations;
        }
        if (grow) {
            return &*annotations.insert(wanted).first;
        }
        const auto found = annotations.find(wanted);
        return found == annotations.end() ? nullptr : &*found;
    }

    const Traits* traits(const Function& owner, const SiteInfo& info, bool grow) {
        const bool elsewhere = !info.file.empty() && info.file != owner.file;
        if (elsewhere || !info.annotations.empty()) {
            return search_traits(info, elsewhere, grow);
        }
        const Traits*& recent = recent_traits[(word(info.op.data()) * hash_multiplier) >> 56];
        if (!recent || recent->op != info.op || recent->kind != info.kind ||
            recent->needs_sync != needs_sync(info)) {
            recent = search_traits(info, false, grow);
        }
        return recent;
    }

    const Traits* search_traits(const SiteInfo& info, bool elsewhere, bool grow) {
        const std::string_view op = opcode(info.op);
        const std::string_view file = elsewhere ? text(info.file, grow) : std::string_view{};
        const Annotations* set = annotation_set(info.annotations, grow);
        const bool syncs = needs_sync(info);
        const Words<3> key{word(file.data()), word(set),
                           std::uint64_t{word(op.data())} << 3 |
                               static_cast<unsigned>(info.kind) << 1 |
                               static_cast<unsigned>(syncs)};
        if (const auto found = traits_index.find(key); found != traits_index.end()) {
            return found->second;
        }
        if (!grow) {
            return nullptr;
        }
        return traits_index[key] = &(all_traits.add() = {op, file, set, info.kind, syncs});
    }

    const Traits* native_traits(const Traits& plain, std::string_view name) {
        const std::string_view native = text(name);
        Traits*& found = traits_index[Words<3>{word(&plain), word(native.data()), UINT64_MAX}];
        if (!found) {
            found = &(all_traits.add() = plain);
            found->native = native;
            found->prepared = 0;
        }
        return found;
    }

    Site* site(Function& owner, const SiteInfo& info, bool grow) {
        return site({.traits = traits(owner, info, grow),
                     .function = &owner,
                     .offset = info.offset,
                     .line = info.line},
                    grow);
    }

    Site* site(const Site& wanted, bool grow) {
        for (std::uintptr_t key = first_key(wanted);; key = next_key(wanted, key)) {
            Site** found = site_index.find(key);
            if (!found) {
                return grow ? site_index[key] = &(sites.add() = wanted) : nullptr;
            }
            if (WordsEqual{}(identity(**found), identity(wanted))) {
                return *found;
            }
        }
    }
};

Catalog::Catalog(CatalogLimits limits) : tables_(std::make_unique<Tables>()) {
    tables_->limits = limits;
}

Catalog::~Catalog() = default;

Function& Catalog::function(const FunctionInfo& info) {
    Function* found =
        tables_->function(info, tables_->functions.size() < tables_->limits.functions);
    return found ? *found : *tables_->function({.name = truncated_name, .file = ""}, true);
}

Site& Catalog::site(Function& function, const SiteInfo& info) {
    Site* found = tables_->site(function, info, tables_->sites.size() < tables_->limits.sites);
    // The last resort stands for any op at all.
    return found ? *found
                 : *tables_->site(function,
                                  {.op = truncated_name, .kind = OpKind::call, .needs_sync = true},
                                  true);
}

Site& Catalog::native_site(const Site& site, std::string_view name) {
    const auto twin = [&](std::string_view native) {
        return Site{.traits = tables_->native_traits(*site.traits, native),
                    .function = site.function,
                    .offset = site.offset,
                    .line = site.line};
    };
    Site* found = tables_->site(twin(name), tables_->sites.size() < tables_->limits.sites);
    return found ? *found : *tables_->site(twin(truncated_name), true);
}

void Catalog::unprepare() {
    const auto reset = [](Site& site) {
        site.prepared = nullptr;
        site.usual_next = &no_site;
    };
    tables_->functions.for_each([&](Function& function) {
        function.prepared = nullptr;
        reset(function.entry);
    });
    tables_->sites.for_each(reset);
    tables_->all_traits.for_each([](Traits& traits) { traits.prepared = 0; });
}

} // namespace opscope
