// The op trees of a Perl in another process, each walked once.
#pragma once

#include "lineinfo/site.hpp"
#include "remote/reader.hpp"

#include <map>
#include <set>
#include <unordered_map>

#include "hosts/perl/outside/names.hpp"

namespace opscope::perl::outside {

struct Tree {
    struct Op {
        const COP* statement;
        SiteInfo site;
    };

    const COP* first_statement = nullptr;
    U32 sequence = 0; ///< Of that statement. Perl numbers each block as it compiles it.
    std::uint32_t line = 1;
    std::string file;
    std::unordered_map<const void*, Op> ops;
    /// The ops that can enter other code, by the op to which that returns.
    std::multimap<const void*, const Op*> calls;
    /// What it has been seen to run as, by sub: closures share a tree, and may differ in name.
    std::map<const void*, std::string> names;
    std::set<std::string> files; ///< The text that each site's `file` points to.

    /// Null if it is no op of this tree.
    const SiteInfo* site_of(const void* op) const;
    /// The call in `statement` that returns to `next`; or else the statement itself.
    const SiteInfo* site_of_call(const void* next, const void* statement) const;
};

class Trees {
public:
    explicit Trees(const remote::Target& target);

    /// Throws `remote::Unreadable`. If another tree has taken the address, that replaces it.
    Tree& at(const Memory& memory, const OP* root);

    /// The known tree that `op` was last seen in; or null.
    const Tree* last_to_hold(const void* op) const;

    /// Keeps our memory bounded while a program compiles code without end.
    void forget_if_many();

private:
    Tree walk(const OP* root) const;

    const Memory& memory_;
    std::vector<U32> op_args_;
    std::vector<std::string> op_names_;
    std::unordered_map<const OP*, Tree> known_;
    std::unordered_map<const void*, const OP*> roots_;
    std::size_t ops_ = 0;
};

} // namespace opscope::perl::outside
