#include "runcore/dispatch/table.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace opscope {
namespace {

struct Range {
    Address begin = 0;
    Address end = 0;

    bool holds(Address address) const { return address >= begin && address < end; }
};

/// The parts of a program or library, as it lies in memory.
struct Object {
    Address inside = 0;
    Address start = 0;
    Range text{};
    std::vector<Range> constants{};
    Range variables{};
};

Address page_of(Address address) {
    return address & -static_cast<Address>(getpagesize());
}

int read_object(dl_phdr_info* info, std::size_t /*size*/, void* wanted) {
    Object object{.inside = static_cast<Object*>(wanted)->inside};
    for (const ElfW(Phdr) & segment : std::span(info->dlpi_phdr, info->dlpi_phnum)) {
        const Address begin = info->dlpi_addr + segment.p_vaddr;
        const Range range{begin, begin + segment.p_memsz};
        const bool is_loaded = segment.p_type == PT_LOAD;
        if (is_loaded && object.start == 0) {
            object.start = begin;
        }
        if (is_loaded && (segment.p_flags & PF_X) != 0 && range.holds(object.inside)) {
            object.text = range;
        }
        // The loader fills in the pointers of code that can be loaded anywhere, and then protects
        // their whole pages. Code with a fixed address has them among its other constants.
        if (segment.p_type == PT_GNU_RELRO) {
            object.constants.push_back({begin, page_of(range.end)});
        } else if (is_loaded && segment.p_flags == PF_R && info->dlpi_addr == 0) {
            object.constants.push_back(range);
        } else if (is_loaded && (segment.p_flags & PF_W) != 0) {
            object.variables = {begin, begin + segment.p_filesz};
        }
    }
    if (object.text.end == 0) {
        return 0;
    }
    for (const Range& constants : object.constants) {
        if (object.variables.holds(constants.begin)) {
            object.variables.begin = constants.end;
        }
    }
    *static_cast<Object*>(wanted) = std::move(object);
    return 1;
}

/// Each run of at least `size` words that point into `text`.
[[gnu::no_sanitize_address]] std::vector<std::span<Address>> runs_in(Range data, Range text,
                                                                     std::size_t size) {
    const Address first = (data.begin + sizeof(Address) - 1) / sizeof(Address) * sizeof(Address);
    auto* words = reinterpret_cast<Address*>(first); // NOLINT(performance-no-int-to-ptr)
    const std::size_t count = data.end > first ? (data.end - first) / sizeof(Address) : 0;
    std::vector<std::span<Address>> runs;
    for (std::size_t probe = size - 1; probe < count; probe += size) {
        std::size_t begin = probe;
        while (probe < count && text.holds(words[probe])) {
            ++probe;
        }
        while (begin < probe && begin > 0 && text.holds(words[begin - 1])) {
            --begin;
        }
        if (probe - begin >= size) {
            runs.emplace_back(words + begin, words + probe);
        }
    }
    return runs;
}

/// The table of a large `switch` is such a run too, but has few different labels.
bool has_many_labels(std::span<const Address> entries) {
    std::vector<Address> labels(entries.begin(), entries.end());
    std::ranges::sort(labels);
    return std::unique(labels.begin(), labels.end()) - labels.begin() > std::ssize(entries) / 2;
}

} // namespace

std::vector<DispatchTable> DispatchTable::candidates(const void* inside, std::size_t size,
                                                     bool is_writable) {
    Object object{.inside = reinterpret_cast<Address>(inside)};
    dl_iterate_phdr(read_object, &object);
    std::vector<DispatchTable> tables;
    const auto consider = [&](std::span<Address> entries) {
        // The slots of library functions that have not been called yet are in order.
        if (has_many_labels(entries) && !(is_writable && std::ranges::is_sorted(entries))) {
            tables.push_back({entries, object.start, is_writable});
        }
    };
    for (const Range& data : is_writable ? std::vector{object.variables} : object.constants) {
        // Other pointers to code may lie right before the table, or right after it.
        for (const std::span<Address> run : runs_in(data, object.text, size)) {
            consider(run.first(size));
            if (run.size() > size) {
                consider(run.last(size));
            }
        }
    }
    return tables;
}

bool DispatchTable::redirect(std::span<const Address> targets) const {
    const auto begin = reinterpret_cast<Address>(entries_);
    auto* pages = reinterpret_cast<void*>(page_of(begin)); // NOLINT(performance-no-int-to-ptr)
    const std::size_t size = begin + targets.size_bytes() - page_of(begin);
    if (!is_writable_ && mprotect(pages, size, PROT_READ | PROT_WRITE) != 0) {
        return false;
    }
    for (std::size_t i = 0; i < targets.size(); ++i) {
        std::atomic_ref(entries_[i]).store(targets[i], std::memory_order_release);
    }
    if (!is_writable_) {
        mprotect(pages, size, PROT_READ);
    }
    return true;
}

} // namespace opscope
