#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>

#include <algorithm>
#include <span>

#include "lineinfo/hash.hpp"

#include "hosts/perl/other_runloops.hpp"

namespace opscope::perl {
namespace {

using Words = std::span<std::uintptr_t>;

/// The part of a library that the loader fills with addresses and then makes read-only.
Words relocated_words_of(std::uintptr_t function) {
    struct Search {
        std::uintptr_t function;
        Words found;
    } search{function, {}};
    dl_iterate_phdr(
        [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
            Search& search = *static_cast<Search*>(data);
            bool holds_function = false;
            Words words;
            for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
                const std::uintptr_t begin = library->dlpi_addr + segment.p_vaddr;
                if (segment.p_type == PT_LOAD) {
                    holds_function |= search.function - begin < segment.p_memsz;
                } else if (segment.p_type == PT_GNU_RELRO) {
                    words = {reinterpret_cast<std::uintptr_t*>(begin),
                             segment.p_memsz / sizeof(std::uintptr_t)};
                }
            }
            search.found = holds_function ? words : Words{};
            return holds_function ? 1 : 0;
        },
        &search);
    return search.found;
}

} // namespace

void redirect_default_runloop(XSUBADDR_t function, Session& session) {
    const auto standard = reinterpret_cast<std::uintptr_t>(&RUNOPS_DEFAULT);
    const Words words = relocated_words_of(reinterpret_cast<std::uintptr_t>(function));
    if (std::ranges::find(words, standard) == words.end() ||
        words.data() == relocated_words_of(standard).data()) { // It is linked into perl itself.
        return;
    }
    // The loader rounds both ends down, and so leaves a last, partial page writable.
    const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
    const std::uintptr_t begin = word(words.data()) / page * page;
    const std::uintptr_t size = (word(words.data()) + words.size_bytes()) / page * page - begin;
    if (mprotect(reinterpret_cast<void*>(begin), size, PROT_READ | PROT_WRITE) != 0) {
        session.warn("a module may go back to Perl's own runloop, and the profile would lack what "
                     "runs there");
        return;
    }
    std::ranges::replace(words, standard, reinterpret_cast<std::uintptr_t>(&run_ops));
    mprotect(reinterpret_cast<void*>(begin), size, PROT_READ);
}

void warn_of_runloop(runops_proc_t other, Session& session) {
    static std::atomic<runops_proc_t> last_told{nullptr};
    if (last_told.exchange(other) == other) {
        return;
    }
    const KeepErrno keep;
    Dl_info library{};
    const bool is_named = other != RUNOPS_DEFAULT &&
                          dladdr(reinterpret_cast<void*>(other), &library) != 0 &&
                          library.dli_fname != nullptr;
    session.guard([&] {
        session.warn(std::string(is_named ? library.dli_fname : "another module") +
                     " replaced Perl's runloop, so the profile lacks what ran there");
    });
}

void CallbackProbe::set() {
    stack_ = PL_curstackinfo;
    top_ = cxstack_ix;
    last_cleared_ = std::min(top_ + 2, cxstack_max); // An `eval` context may come first.
    for (I32 index = top_ + 1; index <= last_cleared_; ++index) {
        cxstack[index].cx_type = CXt_NULL;
    }
}

void CallbackProbe::read(Session& session) {
    if (std::exchange(stack_, nullptr) != PL_curstackinfo || cxstack_ix != top_) {
        return;
    }
    for (I32 index = top_ + 1; index <= last_cleared_; ++index) {
        if (CxTYPE(&cxstack[index]) == CXt_SUB) {
            const KeepErrno keep;
            session.warn("an XS function ran Perl code in a runloop of its own, so the profile "
                         "lacks that code and counts its time as the function's");
        }
    }
}

} // namespace opscope::perl
