#include "hosts/lua/imports.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

namespace opscope::lua {
namespace {

using Address = ElfW(Addr);

template <class Type>
Type* at(Address address) {
    return reinterpret_cast<Type*>(address); // NOLINT(performance-no-int-to-ptr): ELF gives these.
}

/// The program or one shared library, as it is loaded.
class LoadedFile {
public:
    explicit LoadedFile(const dl_phdr_info& info)
        : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

    bool holds(const void* pointer) const {
        return segment_at(PT_LOAD, reinterpret_cast<Address>(pointer)) != nullptr;
    }

    void redirect(std::span<const Redirection> redirections) const {
        redirect_in(relocations(DT_JMPREL, DT_PLTRELSZ), redirections);
        redirect_in(relocations(DT_RELA, DT_RELASZ), redirections);
    }

private:
    const ElfW(Phdr) * segment_at(ElfW(Word) type, Address address) const {
        const auto found = std::ranges::find_if(segments_, [&](const auto& each) {
            return each.p_type == type && address - base_ - each.p_vaddr < each.p_memsz;
        });
        return found == segments_.end() ? nullptr : &*found;
    }

    /// 0 if the dynamic section has no such entry.
    Address dynamic(ElfW(Sxword) tag) const {
        const auto found = std::ranges::find(segments_, PT_DYNAMIC, &ElfW(Phdr)::p_type);
        if (found == segments_.end()) {
            return 0;
        }
        const auto* entry = at<const ElfW(Dyn)>(base_ + found->p_vaddr);
        while (entry->d_tag != DT_NULL && entry->d_tag != tag) {
            ++entry;
        }
        return entry->d_tag == tag ? entry->d_un.d_ptr : 0;
    }

    /// Some loaders add the base to the dynamic section's addresses, and some do not.
    template <class Type>
    const Type* table(ElfW(Sxword) tag) const {
        const Address address = dynamic(tag);
        return at<const Type>(address < base_ ? base_ + address : address);
    }

    std::span<const ElfW(Rela)> relocations(ElfW(Sxword) tag, ElfW(Sxword) size_tag) const {
        const bool usable = tag == DT_RELA || dynamic(DT_PLTREL) == DT_RELA;
        return {table<ElfW(Rela)>(tag), usable ? dynamic(size_tag) / sizeof(ElfW(Rela)) : 0};
    }

    void redirect_in(std::span<const ElfW(Rela)> entries,
                     std::span<const Redirection> redirections) const {
        const auto* symbols = table<ElfW(Sym)>(DT_SYMTAB);
        const char* names = table<char>(DT_STRTAB);
        for (const auto& entry : entries) {
            // A symbol with a value is defined here, or stands for the function everywhere.
            const auto& symbol = symbols[entry.r_info >> (sizeof(Address) == 8 ? 32 : 8)];
            if (symbol.st_name == 0 || symbol.st_value != 0) {
                continue;
            }
            const auto found = std::ranges::find(
                redirections, std::string_view(names + symbol.st_name), &Redirection::name);
            const Address slot = base_ + entry.r_offset;
            // Until its first call, a lazily bound slot points into its own file.
            if (found != redirections.end() &&
                (*at<void*>(slot) == found->original || holds(*at<void*>(slot)))) {
                write(slot, found->replacement);
            }
        }
    }

    void write(Address slot, void* value) const {
        const auto page_size = static_cast<Address>(getpagesize());
        const Address page = slot & ~(page_size - 1);
        const auto* segment = segment_at(PT_LOAD, slot);
        if (!segment || (segment->p_flags & PF_W) == 0) {
            return;
        }
        // The loader has protected the pages whose last byte is in this segment.
        if (!segment_at(PT_GNU_RELRO, page + page_size - 1)) {
            *at<void*>(slot) = value;
        } else if (mprotect(at<void>(page), page_size, PROT_READ | PROT_WRITE) == 0) {
            *at<void*>(slot) = value;
            mprotect(at<void>(page), page_size, PROT_READ);
        }
    }

    Address base_;
    std::span<const ElfW(Phdr)> segments_;
};

} // namespace

void redirect_imports(std::span<const Redirection> redirections) {
    struct Walk {
        std::span<const Redirection> redirections;
        bool begun = false;
    } walk{redirections};
    // The loader's lock is held during the walk, and so guards `loads_seen` and the pages.
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t /*size*/, void* data) {
            static unsigned long long loads_seen = 0;
            Walk& state = *static_cast<Walk*>(data);
            if (!state.begun && loads_seen == info->dlpi_adds) {
                return 1;
            }
            state.begun = true;
            loads_seen = info->dlpi_adds;
            if (const LoadedFile file(*info); !file.holds(&loads_seen)) {
                file.redirect(state.redirections);
            }
            return 0;
        },
        &walk);
}

} // namespace opscope::lua
