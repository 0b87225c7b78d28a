// The pc → site cache, which spares a VM from working out an op's line more than once.
#pragma once

#include "lineinfo/site.hpp"
#include "lineinfo/word_map.hpp"

namespace opscope {

/// No pc may be null.
class SiteCache {
public:
    /// Most pcs are at least `2^grain` bytes apart.
    explicit SiteCache(int grain = 0) : sites_(grain) {}

    /// The site of `pc`, if it has been linked as one that follows `previous`; else null. Most ops
    /// have few successors, which so take no hashing to find.
    static Site* predict(const Site& previous, Pc pc) {
        for (Site* next : {previous.usual_next, previous.other_next[0], previous.other_next[1]}) {
            if (next->pc == pc) {
                return next;
            }
        }
        return nullptr;
    }

    /// Has `predict` find `next`, in place of an older guess if need be.
    static void link(Site& previous, Site& next, bool may_be_usual);

    /// The site of `pc`, if that is one of `function`'s; else null.
    Site* find(const Function* function, Pc pc) const;

    void insert(Pc pc, Site& site);

    /// The function that a VM keeps at the address `code`, or null.
    Function* find_function(Pc code) const {
        Function** found = functions_.find(word(code));
        return found ? *found : nullptr;
    }

    void insert(Pc code, Function& function);

    /// Drops the pcs and functions in [begin, begin + size), whose memory is about to hold other
    /// code.
    void forget(Pc begin, std::size_t size);
    void clear();

private:
    static std::uintptr_t shared_key(const Function* function, std::uintptr_t pc);
    void drop(std::uintptr_t pc);
    void drop_sharers(std::uintptr_t pc);

    WordMap<Site*> sites_;
    // One piece of code may run under several names, which are functions of one variant. These have
    // the sites of a pc other than its latest: by function and pc, and by pc.
    WordMap<Site*> shared_;
    WordMap<std::vector<Site*>> sharers_;
    WordMap<Function*> functions_;
    std::uintptr_t address_bits_ = 0; ///< All pcs, or-ed: it shows how they are aligned.
};

} // namespace opscope
