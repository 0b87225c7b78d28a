#include "lineinfo/catalog.hpp"

#include "lineinfo/hash.hpp"

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <algorithm>
#include <deque>
#include <set>

namespace opscope {

namespace {

/// Items that never move, side by side in order of first use, which is much the order of later use.
template <class Item>
class Blocks {
public:
    Item& add() {
        if (size_++ % block_size == 0) {
            blocks_.emplace_back().reserve(block_size);
        }
        return blocks_.back().emplace_back();
    }
    std::size_t size() const { return size_; }

    template <class Visit>
    void for_each(Visit visit) {
        for (auto& block : blocks_) {
            std::ranges::for_each(block, visit);
        }
    }

private:
    static constexpr std::size_t block_size = 256;
    std::vector<std::vector<Item>> blocks_;
    std::size_t size_ = 0;
};

Words<5> identity(const Site* site) {
    return {word(site->function), raw(site->op_id), std::uint64_t{site->offset} << 32 | site->line,
            word(site->file.data()), word(site->annotations)};
}

struct SiteHash {
    std::size_t operator()(const Site* site) const { return WordsHash{}(identity(site)); }
};

struct SameSite {
    bool operator()(const Site* a, const Site* b) const {
        return WordsEqual{}(identity(a), identity(b));
    }
};

} // namespace

// Equal texts share an address here, so the keys of the other tables hold addresses.
struct Catalog::Tables {
    CatalogLimits limits;
    std::deque<std::string> texts;
    tsl::robin_set<std::string_view> text_index;
    Annotations no_annotations;
    std::set<Annotations> annotations;
    tsl::robin_map<std::string_view, OpId> opcodes;
    Blocks<Function> functions;
    tsl::robin_map<Words<3>, Function*, WordsHash, WordsEqual> function_index;
    Blocks<Site> sites;
    tsl::robin_set<Site*, SiteHash, SameSite, std::allocator<Site*>, true> site_index;

    /// Returns null data for a text that is new, unless it may `grow`.
    std::string_view text(std::string_view wanted, bool grow = true) {
        if (const auto found = text_index.find(wanted); found != text_index.end()) {
            return *found;
        }
        return grow ? *text_index.insert(texts.emplace_back(wanted)).first : std::string_view{};
    }

    std::pair<std::string_view, OpId> opcode(std::string_view name) {
        if (const auto found = opcodes.find(name); found != opcodes.end()) {
            return *found;
        }
        const bool full = opcodes.size() + 1 >= max_opcodes;
        const auto id = static_cast<OpId>(opcodes.size());
        return *opcodes.try_emplace(text(full ? truncated_name : name), id).first;
    }

    Function* function(const FunctionInfo& info, bool grow) {
        const std::string_view name = text(info.name, grow);
        const std::string_view file = text(info.file, grow);
        const Words<3> key{word(name.data()), word(file.data()), info.line};
        if (const auto found = function_index.find(key); found != function_index.end()) {
            return found->second;
        }
        if (!grow) {
            return nullptr;
        }
        Function& added = functions.add();
        added.entry.next = &added.entry;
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

    Site* site(Function& owner, const SiteInfo& info, bool grow) {
        Site wanted;
        std::tie(wanted.op, wanted.op_id) = opcode(info.op);
        wanted.kind = info.kind;
        wanted.offset = info.offset;
        wanted.line = info.line;
        wanted.function = &owner;
        if (!info.file.empty() && info.file != owner.file) {
            wanted.file = text(info.file, grow);
        }
        wanted.annotations = annotation_set(info.annotations, grow);
        if (const auto found = site_index.find(&wanted); found != site_index.end()) {
            return *found;
        }
        if (!grow) {
            return nullptr;
        }
        Site& added = sites.add() = wanted;
        added.next = &added;
        added.id = static_cast<SiteId>(sites.size());
        site_index.insert(&added);
        return &added;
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
    return found ? *found
                 : *tables_->site(function, {.op = truncated_name, .kind = OpKind::call}, true);
}

void Catalog::unprepare() {
    tables_->functions.for_each(
        [](Function& function) { function.prepared = function.entry.prepared = nullptr; });
    tables_->sites.for_each([](Site& site) {
        site.prepared = nullptr;
        site.usually_after = nullptr;
    });
}

} // namespace opscope
