// What is known about live ops. There is one table for the process, as ithreads share their ops.
#pragma once

#include "hosts/perl/spelling.hpp"
#include "lineinfo/site.hpp"
#include "lineinfo/word_map.hpp"

#include <atomic>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

#include "hosts/perl/vm.hpp"

namespace opscope::perl {

/// Where a sub was defined, which Perl forgets once it is compiled.
struct Definition {
    std::string file;
    std::uint32_t line;
    std::uint32_t ending = 1; ///< Never 0. It differs between the subs that start on one line.
};

/// It looks ops up by address alone, so it may be asked about one that has been freed.
class OpTable {
public:
    static OpTable& instance();
    /// So that no child is left with a lock that another thread held.
    static void hold_across_forks();

    void define(const OP* root, Definition definition);
    std::optional<Definition> definition(const OP* root);

    /// Adds the ops of a tree, unless they are there.
    void add_tree(const OP* root);

    /// Has `remove` report `op`, at which a recorder is about to keep a function. False if the op
    /// is unknown.
    bool mark_cached(const OP* op);

    struct Owner {
        const OP* root = nullptr;
        OPCODE type = OP_NULL;
    };
    Owner owner(Pc op);

    /// A call op has a site for each XS function that it calls. Their pcs lie inside the op.
    Pc xs_call(const OP* call, const std::string& callee);

    /// `fallback` gives the line of an op that lies in no statement.
    void describe(Pc pc, const COP* fallback, SiteInfo& site);

    /// Returns how many bytes from `op` a recorder may have cached.
    std::size_t remove(const OP* op);

private:
    struct Entry {
        const OP* root;
        const COP* statement;
        std::uint32_t offset;
        OPCODE type;
        bool cached;
    };

    OpTable() = default;
    void add_tree_locked(const OP* root, bool with_null_ops);
    Entry& find_or_add(const OP* op);
    const OP* describe_xs_call(Pc pc, SiteInfo& site);

    std::mutex mutex_;
    std::atomic<bool> has_ops_{false};
    WordMap<Entry> ops_{op_grain};
    std::unordered_map<const OP*, Definition> definitions_;
    std::unordered_map<const OP*, std::vector<std::string>> xs_callees_;
};

} // namespace opscope::perl
