#include "lineinfo/site_cache.hpp"

#include <algorithm>

namespace opscope {

constexpr std::size_t widest_probe = 1 << 16;

void SiteCache::link(Site& previous, Site& next, bool may_be_usual) {
    if (may_be_usual && !previous.usual_next->pc) {
        previous.usual_next = &next;
    } else {
        previous.other_next[previous.other_next[0]->pc ? 1 : 0] = &next;
    }
}

Site* SiteCache::find(const Function* function, Pc pc) const {
    Site** found = sites_.find(word(pc));
    if (found && (*found)->function != function) {
        found = shared_.find(shared_key(function, word(pc)));
    }
    if (!found || (*found)->function != function) {
        return nullptr;
    }
    // Two live copies of one piece of code share their sites, which answer to the latest pc.
    (*found)->pc = pc;
    return *found;
}

void SiteCache::insert(Pc pc, Site& site) {
    Site* old = std::exchange(sites_[word(pc)], &site);
    if (old && old->function != site.function && old->function->variant != 0 &&
        old->function->variant == site.function->variant) {
        shared_[shared_key(old->function, word(pc))] = old;
        sharers_[word(pc)].push_back(old);
    } else if (old && old->pc == pc) {
        old->pc = nullptr;
    }
    site.pc = pc;
    address_bits_ |= word(pc);
}

void SiteCache::insert(Pc code, Function& function) {
    functions_[word(code)] = &function;
    address_bits_ |= word(code);
}

std::uintptr_t SiteCache::shared_key(const Function* function, std::uintptr_t pc) {
    return WordsHash{}(Words<2>{word(function), pc}) | 1;
}

void SiteCache::drop_sharers(std::uintptr_t pc) {
    if (const std::vector<Site*>* sharers = sharers_.find(pc)) {
        for (Site* site : *sharers) {
            shared_.erase(shared_key(site->function, pc));
            site->pc = word(site->pc) == pc ? nullptr : site->pc;
        }
        sharers_.erase(pc);
    }
}

void SiteCache::drop(std::uintptr_t pc) {
    if (Site** found = sites_.find(pc)) {
        if (word((*found)->pc) == pc) {
            (*found)->pc = nullptr;
        }
        sites_.erase(pc);
        drop_sharers(pc);
    }
    functions_.erase(pc);
}

void SiteCache::forget(Pc begin, std::size_t size) {
    if (address_bits_ == 0) {
        return;
    }
    const std::uintptr_t first = word(begin);
    const std::uintptr_t stride = address_bits_ & -address_bits_;
    if (size / stride > std::max(2 * sites_.capacity(), widest_probe)) {
        clear(); // Cheaper than probing so wide a range, and a cache may always forget more.
        return;
    }
    for (std::uintptr_t pc = (first + stride - 1) & -stride; pc - first < size; pc += stride) {
        drop(pc);
    }
}

void SiteCache::clear() {
    sites_.for_each([](Site* site) { site->pc = nullptr; });
    shared_.for_each([](Site* site) { site->pc = nullptr; });
    sites_.clear();
    shared_.clear();
    sharers_.clear();
    functions_.clear();
}

} // namespace opscope
