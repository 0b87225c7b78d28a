#include "lineinfo/catalog.hpp"

#include "lineinfo/hash.hpp"

#include <tsl/robin_map.h>
#include <tsl/robin_set.h>

#include <deque>
#include <set>

namespace opscope {

// Equal texts share an address here, so the keys of the other tables hold addresses.
struct Catalog::Tables {
    CatalogLimits limits;
    std::deque<std::string> texts;
    tsl::robin_set<std::string_view> text_index;
    std::set<Annotations> annotations;
    tsl::robin_map<std::string_view, OpId> opcodes;
    std::deque<Function> functions;
    tsl::robin_map<Words<3>, Function*, WordsHash> function_index;
    std::deque<Site> sites;
    tsl::robin_map<Words<4>, Site*, WordsHash> site_index;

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
        Function& added = functions.emplace_back();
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
        if (grow) {
            return &*annotations.insert(wanted).first;
        }
        const auto found = annotations.find(wanted);
        return found == annotations.end() ? nullptr : &*found;
    }

    Site* site(Function& owner, const SiteInfo& info, bool grow) {
        const auto [op, op_id] = opcode(info.op);
        const std::string_view file = text(info.file == owner.file ? "" : info.file, grow);
        const Annotations* set = annotation_set(info.annotations, grow);
        const Words<4> key{std::uint64_t{raw(owner.id)} << 32 | raw(op_id),
                           std::uint64_t{info.offset} << 32 | info.line, word(file.data()),
                           word(set)};
        if (const auto found = site_index.find(key); found != site_index.end()) {
            return found->second;
        }
        if (!grow) {
            return nullptr;
        }
        Site& added = sites.emplace_back();
        added.next = &added;
        added.op_id = op_id;
        added.kind = info.kind;
        added.id = static_cast<SiteId>(sites.size());
        added.offset = info.offset;
        added.line = info.line;
        added.function = &owner;
        added.op = op;
        added.file = file;
        added.annotations = set;
        return site_index[key] = &added;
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
    for (Function& function : tables_->functions) {
        function.prepared = function.entry.prepared = nullptr;
    }
    for (Site& site : tables_->sites) {
        site.prepared = site.prepared_op = nullptr;
    }
}

} // namespace opscope
