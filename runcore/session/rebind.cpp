#include "runcore/session/rebind.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace opscope {
namespace {

using Address = ElfW(Addr);
using Relocation = ElfW(Rela);

bool fills_table_slot([[maybe_unused]] const Relocation& relocation) {
    [[maybe_unused]] const auto type = ELF64_R_TYPE(std::uint64_t{relocation.r_info});
#if defined(__x86_64__)
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#elif defined(__aarch64__)
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#else
    return false;
#endif
}

/// The program or one library, as it lies in memory.
class LoadedObject {
public:
    explicit LoadedObject(const dl_phdr_info& info)
        : base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {}

    bool holds(const void* address) const {
        return std::ranges::any_of(segments_, [&](const auto& each) {
            return each.p_type == PT_LOAD &&
                   reinterpret_cast<Address>(address) - base_ - each.p_vaddr < each.p_memsz;
        });
    }

    bool rebind(std::span<const Rebinding> rebindings) const {
        // The first relocations only add the base address, and can be very many.
        const std::size_t relative = dynamic(DT_RELACOUNT);
        return rebind(rebindings, relocations(DT_RELA, DT_RELASZ), relative) &&
               rebind(rebindings, relocations(DT_JMPREL, DT_PLTRELSZ), 0);
    }

private:
    const ElfW(Phdr) * segment(ElfW(Word) type) const {
        const auto found = std::ranges::find(segments_, type, &ElfW(Phdr)::p_type);
        return found == segments_.end() ? nullptr : &*found;
    }

    /// A value of the dynamic section; 0 if there is none.
    Address dynamic(ElfW(Sxword) tag) const {
        const auto* section = segment(PT_DYNAMIC);
        for (const auto* entry =
                 section ? reinterpret_cast<const ElfW(Dyn)*>(base_ + section->p_vaddr) : nullptr;
             entry && entry->d_tag != DT_NULL; ++entry) {
            if (entry->d_tag == tag) {
                return entry->d_un.d_val;
            }
        }
        return 0;
    }

    /// glibc adds the base to these addresses as it loads an object, unless they are read-only.
    template <class Item>
    const Item* table(ElfW(Sxword) tag) const {
        const Address address = dynamic(tag);
        return reinterpret_cast<const Item*>(address < base_ ? base_ + address : address);
    }

    std::span<const Relocation> relocations(ElfW(Sxword) tag, ElfW(Sxword) size_tag) const {
        return {table<Relocation>(tag), dynamic(size_tag) / sizeof(Relocation)};
    }

    bool rebind(std::span<const Rebinding> rebindings, std::span<const Relocation> relocations,
                std::size_t skipped) const {
        const auto* symbols = table<ElfW(Sym)>(DT_SYMTAB);
        const char* names = table<char>(DT_STRTAB);
        for (const Relocation& each : relocations.subspan(std::min(skipped, relocations.size()))) {
            const auto& symbol = symbols[ELF64_R_SYM(std::uint64_t{each.r_info})];
            // A symbol with a value is defined here, or has its official address here. Our own
            // call of it would then come back to us.
            if (fills_table_slot(each) && symbol.st_value == 0) {
                const auto found = std::ranges::find(
                    rebindings, std::string_view(names + symbol.st_name), &Rebinding::name);
                if (found != rebindings.end() && !fill_slot(base_ + each.r_offset, *found)) {
                    return false;
                }
            }
        }
        return true;
    }

    /// The dynamic linker makes the whole pages of one segment read-only once it has filled them.
    bool is_read_only(Address page, Address page_size) const {
        const auto* sealed = segment(PT_GNU_RELRO);
        return sealed && page + page_size > base_ + sealed->p_vaddr &&
               page + page_size <= base_ + sealed->p_vaddr + sealed->p_memsz;
    }

    bool fill_slot(Address address, const Rebinding& rebinding) const {
        const std::atomic_ref slot(*reinterpret_cast<void**>(address));
        // Until its first call, a slot that is bound lazily points into its own file.
        if (slot != rebinding.original && !holds(slot)) {
            return true;
        }
        const auto page_size = static_cast<Address>(getpagesize());
        const Address page = address - address % page_size;
        const auto protect = [&](int access) {
            return !is_read_only(page, page_size) ||
                   mprotect(reinterpret_cast<void*>(page), page_size, access) == 0;
        };
        if (!protect(PROT_READ | PROT_WRITE)) {
            return false;
        }
        slot = rebinding.replacement;
        return protect(PROT_READ);
    }

    Address base_;
    std::span<const ElfW(Phdr)> segments_;
};

/// Calls `visit` for each loaded object until it returns true. Meanwhile none can be unloaded.
template <class Visit>
void visit_objects(Visit visit) {
    const auto call = [](dl_phdr_info* info, std::size_t /*size*/, void* visitor) {
        return (*static_cast<Visit*>(visitor))(*info) ? 1 : 0;
    };
    dl_iterate_phdr(call, &visit);
}

} // namespace

bool Rebinder::rebind_loaded_code(std::span<const Rebinding> rebindings) {
    std::uint64_t loads = 0;
    visit_objects([&](const dl_phdr_info& info) {
        loads = info.dlpi_adds;
        return true;
    });
    if (loads_seen_ == loads) {
        return true;
    }
    // Another thread's `dlopen` lists an object before it fills the table. This waits for that.
    static const char in_this_module = 0;
    Dl_info unused;
    dladdr(&in_this_module, &unused);
    bool all = true;
    visit_objects([&](const dl_phdr_info& info) {
        if (info.dlpi_adds != loads) { // Another load has begun, so the next call must try again.
            return true;
        }
        const LoadedObject object(info);
        all = (object.holds(&in_this_module) || object.rebind(rebindings)) && all;
        loads_seen_ = loads;
        return false;
    });
    return all;
}

} // namespace opscope
