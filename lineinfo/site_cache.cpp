#include "lineinfo/site_cache.hpp"

#include <algorithm>

namespace opscope {

constexpr std::size_t widest_probe = 1 << 16;

Site* SiteCache::look_up(Site& previous, Pc pc) {
    const auto found = sites_.find(word(pc));
    if (found == sites_.end() || found->second->function != previous.function) {
        return nullptr;
    }
    // Two live copies of one piece of code share their sites, which answer to the latest pc.
    found->second->pc = pc;
    return (previous.next->pc && previous.next != &previous ? previous.other_next : previous.next) =
               found->second;
}

void SiteCache::insert(Pc pc, Site& site) {
    drop(word(pc));
    sites_.emplace(word(pc), &site);
    site.pc = pc;
    address_bits_ |= word(pc);
}

void SiteCache::insert(Pc code, Function& function) {
    functions_[word(code)] = &function;
    last_code_ = nullptr;
    address_bits_ |= word(code);
}

void SiteCache::drop(std::uintptr_t pc) {
    if (const auto found = sites_.find(pc); found != sites_.end()) {
        if (word(found->second->pc) == pc) {
            found->second->pc = nullptr;
        }
        sites_.erase(pc); // By key: erasing an iterator scans a sparse table for the next entry.
    }
}

void SiteCache::forget(Pc begin, std::size_t size) {
    if (address_bits_ == 0) {
        return;
    }
    last_code_ = nullptr;
    const std::uintptr_t first = word(begin);
    const std::uintptr_t stride = address_bits_ & -address_bits_;
    if (size / stride > std::max(sites_.bucket_count(), widest_probe)) {
        clear(); // Cheaper than probing so wide a range, and a cache may always forget more.
        return;
    }
    for (std::uintptr_t pc = (first + stride - 1) & -stride; pc - first < size; pc += stride) {
        drop(pc);
        functions_.erase(pc);
    }
}

void SiteCache::clear() {
    for (const auto& [pc, site] : sites_) {
        site->pc = nullptr;
    }
    sites_.clear();
    functions_.clear();
    last_code_ = nullptr;
}

} // namespace opscope
