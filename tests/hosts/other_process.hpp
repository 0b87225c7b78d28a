// The memory of another process, read through the kernel, for the hosts' stack readers.
#pragma once

#include <sys/uio.h>

#include <stdexcept>

struct OtherProcess {
    pid_t pid;

    bool copy(void* to, const void* from, std::size_t size) const {
        const iovec local{to, size};
        const iovec remote{const_cast<void*>(from), size}; // NOLINT(*-const-cast): it is only read.
        return process_vm_readv(pid, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size);
    }

    bool copy_words(void* to, const void* from, std::size_t size) const {
        return copy(to, from, size);
    }

    template <class T>
    T read(const T* address) const {
        T value{};
        if (!copy(&value, address, sizeof(T))) { // NOLINT(bugprone-sizeof-expression)
            throw std::runtime_error("cannot read the other process");
        }
        return value;
    }
};
