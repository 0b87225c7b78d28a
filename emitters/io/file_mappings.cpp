#include "emitters/io/file_mappings.hpp"

#include "emitters/io/descriptor.hpp"
#include "lineinfo/hash.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace opscope {

struct FileMappings::Entry {
    std::atomic<FileMappings*> owner{nullptr}; ///< Null in a spare entry.
    std::atomic<char*> begin{nullptr};         ///< Null while nothing is mapped.
    std::size_t size = 0;
    Entry* next = nullptr;
};

std::atomic<FileMappings::Entry*> FileMappings::entries_{nullptr};

namespace {

struct sigaction programs_action;

/// Installs `handler`, unless the program ignores SIGBUS: that must last through an `exec`, which
/// resets a handled signal.
bool handle_bus_errors(void (*handler)(int, siginfo_t*, void*)) {
    struct sigaction ours {};
    ours.sa_sigaction = handler;
    ours.sa_flags = SA_SIGINFO | SA_NODEFER | SA_RESTART | SA_ONSTACK;
    return sigaction(SIGBUS, nullptr, &programs_action) == 0 &&
           programs_action.sa_handler != SIG_IGN && sigaction(SIGBUS, &ours, nullptr) == 0;
}

void pass_to_program(int signal, siginfo_t* info, void* context) {
    if (programs_action.sa_handler == SIG_DFL || (programs_action.sa_flags & SA_RESETHAND) != 0) {
        sigaction(signal, &programs_action, nullptr);
        // A fault comes again by itself, with its address, when the instruction is repeated.
        if (info->si_code <= 0 || info->si_code == BUS_MCEERR_AO) {
            raise(signal);
        }
    } else if ((programs_action.sa_flags & SA_SIGINFO) != 0) {
        programs_action.sa_sigaction(signal, info, context);
    } else {
        programs_action.sa_handler(signal);
    }
}

} // namespace

bool prepare_for_stores(char* begin, std::size_t size) {
    // MADV_POPULATE_WRITE, which older kernels refuse harmlessly.
    constexpr int populate_write = 23;
    const std::size_t into_page = word(begin) % static_cast<std::size_t>(getpagesize());
    return madvise(begin - into_page, size + into_page, populate_write) == 0 || errno != EFAULT;
}

template <class Visit>
void FileMappings::for_each_entry(Visit visit) {
    for (Entry* entry = entries_; entry; entry = entry->next) {
        FileMappings* owner = entry->owner;
        if (char* begin = entry->begin; owner && begin) {
            visit(*entry, *owner, begin);
        }
    }
}

void FileMappings::on_bus_error(int signal, siginfo_t* info, void* context) {
    const KeepErrno keep;
    // A crash reporter, such as Python's faulthandler, raises the signal again without its address.
    const bool is_raised_again = info->si_code == SI_TKILL && info->si_pid == getpid();
    bool is_ours = false;
    for_each_entry([&](const Entry& entry, FileMappings& owner, char* begin) {
        if (is_raised_again ? !prepare_for_stores(begin, entry.size)
                            : info->si_code > 0 && word(info->si_addr) - word(begin) < entry.size) {
            is_ours = true;
            const bool is_first = !owner.is_cut_off_.exchange(true);
            owner.cut_off();
            if (is_first && owner.on_fault_) {
                owner.on_fault_();
            }
        }
    });
    if (!is_ours) {
        pass_to_program(signal, info, context);
    }
}

FileMappings::~FileMappings() {
    for_each_entry([this](const Entry& /*entry*/, const FileMappings& owner, const char* begin) {
        if (&owner == this) {
            unmap(begin);
        }
    });
}

char* FileMappings::map(int file, std::size_t offset, std::size_t size) {
    [[maybe_unused]] static const bool is_handled = handle_bus_errors(on_bus_error);
    Entry* entry = entries_;
    for (FileMappings* nobody = nullptr;
         entry && !entry->owner.compare_exchange_strong(nobody, this); nobody = nullptr) {
        entry = entry->next;
    }
    if (!entry) {
        entry = new Entry{.owner = this, .next = entries_};
        while (!entries_.compare_exchange_weak(entry->next, entry)) {
        }
    }
    void* begin =
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, static_cast<off_t>(offset));
    if (begin == MAP_FAILED) {
        entry->owner = nullptr;
        return nullptr;
    }
    entry->size = size;
    return entry->begin = static_cast<char*>(begin);
}

void FileMappings::unmap(const char* begin) {
    for_each_entry([&](Entry& entry, const FileMappings& owner, char* mapped) {
        if (&owner == this && mapped == begin) {
            entry.begin = nullptr;
            munmap(mapped, entry.size);
            entry.owner = nullptr;
        }
    });
}

void FileMappings::cut_off() {
    is_cut_off_ = true;
    for_each_entry([this](const Entry& entry, const FileMappings& owner, char* begin) {
        if (&owner == this) {
            // It replaces a mapping, so there is room.
            // NOLINTNEXTLINE(bugprone-unused-return-value)
            mmap(begin, entry.size, PROT_READ | PROT_WRITE,
                 MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        }
    });
}

} // namespace opscope
