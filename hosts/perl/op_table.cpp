#include <algorithm>

#include "runcore/session/process_hooks.hpp"

#include "hosts/perl/op_table.hpp"
#include "hosts/perl/op_tree.hpp"

namespace opscope::perl {
namespace {

constexpr std::size_t pc_step = alignof(UNOP);
constexpr std::size_t most_callees = sizeof(UNOP) / pc_step - 1;

OpKind kind_of(const OP* op) {
    switch (op->op_type) {
    case OP_EXEC:
    case OP_KILL:
    case OP_DUMP:
    case OP_SLEEP: // Where a program is most often found by Ctrl-C.
        return OpKind::fatal;
    case OP_ENTERSUB:
    case OP_GOTO:
    case OP_SORT:
    case OP_ENTEREVAL:
    case OP_ENTERTRY:
#if PERL_VERSION >= 34
    case OP_ENTERTRYCATCH:
#endif
    case OP_REQUIRE:
    case OP_DOFILE:
    case OP_ENTERWRITE:
    case OP_TIE:
    case OP_UNTIE:
    case OP_EXIT:
        return OpKind::call;
    case OP_MATCH:
    case OP_SUBST:
        return cPMOPx(op)->op_code_list ? OpKind::call : OpKind::plain;
    default:
        return OpKind::plain;
    }
}

bool is_root_of_sub(const OP* op) {
    return op->op_type == OP_LEAVESUB || op->op_type == OP_LEAVESUBLV ||
           op->op_type == OP_LEAVEWRITE;
}

} // namespace

void OpTable::hold_across_forks() {
    instance(); // A fork must not be the first to need it: that could fail.
    ProcessHooks::set_host({.before_fork = [] { instance().mutex_.lock(); },
                            .after_fork = [](bool /*in_child*/) { instance().mutex_.unlock(); }});
}

OpTable& OpTable::instance() {
    static auto* const table = new OpTable; // Never destroyed: detached threads outlive `main`.
    return *table;
}

void OpTable::define(const OP* root, Definition definition) {
    const std::lock_guard lock(mutex_);
    definitions_[root] = std::move(definition);
}

std::optional<Definition> OpTable::definition(const OP* root) {
    const std::lock_guard lock(mutex_);
    const auto found = definitions_.find(root);
    return found == definitions_.end() ? std::nullopt : std::optional(found->second);
}

void OpTable::add_tree(const OP* root) {
    const std::lock_guard lock(mutex_);
    if (!ops_.find(word(root))) {
        add_tree_locked(root, false);
    }
}

void OpTable::add_tree_locked(const OP* root, bool with_null_ops) {
    has_ops_ = true;
    for (const auto& [op, statement, offset] : place_ops(root, with_null_ops)) {
        if (Entry& entry = ops_[word(op)]; !entry.root) {
            // A recorder keeps its function at the root.
            entry = {root, statement, offset, static_cast<OPCODE>(op->op_type), op == root};
        }
    }
}

bool OpTable::mark_cached(const OP* op) {
    const std::lock_guard lock(mutex_);
    Entry* found = ops_.find(word(op));
    if (found) {
        found->cached = true;
    }
    return found != nullptr;
}

OpTable::Owner OpTable::owner(Pc op) {
    const std::lock_guard lock(mutex_);
    const Entry* found = ops_.find(word(op));
    return found ? Owner{found->root, found->type} : Owner{};
}

Pc OpTable::xs_call(const OP* call, const std::string& callee) {
    const std::lock_guard lock(mutex_);
    std::vector<std::string>& callees = xs_callees_[call];
    const auto index =
        static_cast<std::size_t>(std::ranges::find(callees, callee) - callees.begin());
    if (index == callees.size() && index < most_callees) {
        callees.emplace_back(index + 1 < most_callees ? callee : "[others]");
    }
    return reinterpret_cast<const char*>(call) + std::min(index + 1, most_callees) * pc_step;
}

/// Returns the op that `pc` lies in.
const OP* OpTable::describe_xs_call(Pc pc, SiteInfo& site) {
    for (std::size_t index = 0; index < most_callees; ++index) {
        const auto* call =
            reinterpret_cast<const OP*>(static_cast<const char*>(pc) - (index + 1) * pc_step);
        if (const auto found = xs_callees_.find(call); found != xs_callees_.end()) {
            site.annotations["xs"] = found->second[std::min(index, found->second.size() - 1)];
            return call;
        }
    }
    return static_cast<const OP*>(pc);
}

/// For a null op, or code that hangs from no function, as in a pattern compiled at run time.
OpTable::Entry& OpTable::find_or_add(const OP* op) {
    dTHX;
    if (!ops_.find(word(op))) {
        OP* top = const_cast<OP*>(op);
        while (OP* parent = op_parent(top)) {
            top = parent;
        }
        add_tree_locked(top, true);
    }
    Entry& entry = ops_[word(op)];
    entry.root = entry.root ? entry.root : op;
    return entry;
}

void OpTable::describe(Pc pc, const COP* fallback, SiteInfo& site) {
    dTHX;
    const std::lock_guard lock(mutex_);
    Entry* found = ops_.find(word(pc));
    const OP* op = found ? static_cast<const OP*>(pc) : describe_xs_call(pc, site);
    Entry& entry = found ? *found : find_or_add(op);
    entry.cached = true;
    const COP* statement = entry.statement ? entry.statement : fallback;
    site.offset = entry.offset;
    site.line = CopLINE(statement);
    site.op = OP_NAME(const_cast<OP*>(op));
    site.kind = kind_of(op);
    if (const char* file = CopFILE(statement); file && !is_eval_name(file)) {
        site.file = file; // A `#line` can make it differ from the function's.
    }
    for (const auto& [xs, callee] : site.annotations) {
        const bool ends = callee == "POSIX::_exit" || callee == "POSIX::abort";
        site.kind = ends ? OpKind::fatal : OpKind::call;
    }
    // Other ops leave frames too, but never for an op that they can also reach within their own.
    site.needs_sync = site.kind != OpKind::plain;
}

std::size_t OpTable::remove(const OP* op) {
    if (!has_ops_.load(std::memory_order_relaxed) && !is_root_of_sub(op)) {
        return 0;
    }
    const std::lock_guard lock(mutex_);
    if (is_root_of_sub(op)) {
        definitions_.erase(op);
    }
    const Entry* found = ops_.find(word(op));
    if (!found) {
        return 0;
    }
    const Entry entry = *found;
    ops_.erase(word(op));
    if (entry.type == OP_ENTERSUB && xs_callees_.erase(op) != 0) {
        return sizeof(UNOP);
    }
    return entry.cached ? 1 : 0;
}

} // namespace opscope::perl
