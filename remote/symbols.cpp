#include "remote/symbols.hpp"

#include "lineinfo/languages.hpp"

#include <fmt/core.h>
#include <gelf.h>

#include <filesystem>
#include <functional>
#include <memory>
#include <set>

namespace opscope::remote {
namespace {

bool is_library_of_vm(const std::filesystem::path& path) {
    return std::ranges::any_of(languages, [name = path.filename().string()](const Language& row) {
        return name.starts_with(fmt::format("lib{}", row.name));
    });
}

/// The address that the file gives to its first byte.
std::uintptr_t first_address(Elf* elf) {
    GElf_Phdr segment{};
    for (int i = 0; gelf_getphdr(elf, i, &segment); ++i) {
        if (segment.p_type == PT_LOAD) {
            return segment.p_vaddr - segment.p_offset;
        }
    }
    return 0;
}

} // namespace

// The executable comes first, since its copy of a library's variable is the one in use.
Symbols::Symbols(const Process& process) {
    elf_version(EV_CURRENT);
    std::vector<Mapping> mappings = mappings_of(process.pid());
    std::stable_partition(mappings.begin(), mappings.end(), std::mem_fn(&Mapping::is_main_program));
    std::set<std::string> seen;
    for (const Mapping& mapping : mappings) {
        if (mapping.offset != 0 || !(mapping.is_main_program || is_library_of_vm(mapping.path)) ||
            !seen.insert(mapping.path).second) {
            continue;
        }
        if (const OwnedFd file = process.open_file(mapping)) {
            add(file, mapping.start);
        } else if (mapping.is_deleted) {
            lost_library_ = mapping.path;
        }
    }
}

void Symbols::add(const OwnedFd& file, std::uintptr_t start) {
    const std::unique_ptr<Elf, int (*)(Elf*)> elf(elf_begin(file.get(), ELF_C_READ, nullptr),
                                                  elf_end);
    if (gelf_getclass(elf.get()) != (sizeof(void*) == 8 ? ELFCLASS64 : ELFCLASS32)) {
        return;
    }
    const std::uintptr_t shift = start - first_address(elf.get());
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section));) {
        GElf_Shdr header{};
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_DYNSYM) {
            continue;
        }
        Elf_Data* table = elf_getdata(section, nullptr);
        GElf_Sym symbol{};
        for (int i = 0; gelf_getsym(table, i, &symbol); ++i) {
            const char* name = elf_strptr(elf.get(), header.sh_link, symbol.st_name);
            if (name && symbol.st_shndx != SHN_UNDEF) {
                addresses_.emplace(name, symbol.st_value + shift);
            }
        }
    }
}

const void* Symbols::find(std::string_view name) const {
    const auto found = addresses_.find(name);
    return found == addresses_.end() ? nullptr : at_offset<char>(nullptr, found->second);
}

} // namespace opscope::remote
