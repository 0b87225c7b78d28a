// The pc → site cache, which spares a VM from working out an op's line more than once.
#pragma once

#include "lineinfo/hash.hpp"
#include "lineinfo/site.hpp"

#include <tsl/robin_map.h>

namespace opscope {

/// No pc may be null.
class SiteCache {
public:
    /// The site of `pc` in the function of `previous`, or null. Most ops have one or two
    /// successors, which take no hashing to find.
    Site* find(Site& previous, Pc pc) {
        Site* predicted = previous.next;
        if (predicted->pc == pc) [[likely]] {
            return predicted;
        }
        predicted = previous.other_next;
        return predicted && predicted->pc == pc ? predicted : look_up(previous, pc);
    }

    void insert(Pc pc, Site& site);

    /// The function that a VM keeps at the address `code`, or null.
    Function* find_function(Pc code) {
        if (code != last_code_) {
            const auto found = functions_.find(word(code));
            if (found == functions_.end()) {
                return nullptr;
            }
            last_code_ = code;
            last_function_ = found->second;
        }
        return last_function_;
    }

    void insert(Pc code, Function& function);

    /// Drops the pcs and functions in [begin, begin + size), whose memory is about to hold other
    /// code.
    void forget(Pc begin, std::size_t size);
    void clear();

private:
    struct PcHash {
        std::size_t operator()(std::uintptr_t pc) const { return (pc * hash_multiplier) >> 32; }
    };

    Site* look_up(Site& previous, Pc pc);
    void drop(std::uintptr_t pc);

    tsl::robin_map<std::uintptr_t, Site*, PcHash> sites_;
    tsl::robin_map<std::uintptr_t, Function*, PcHash> functions_;
    Pc last_code_ = nullptr;
    Function* last_function_ = nullptr;
    std::uintptr_t address_bits_ = 0; ///< All pcs, or-ed: it shows how they are aligned.
};

} // namespace opscope
