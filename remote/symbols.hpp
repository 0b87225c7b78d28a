// What a process's executable and its VM's libraries export, and where that lies in its memory.
#pragma once

#include "remote/process.hpp"

#include <map>

namespace opscope::remote {

class Symbols {
public:
    explicit Symbols(const Process& process);

    /// The symbol's address in the process; null if nothing exports it.
    [[nodiscard]] const void* find(std::string_view name) const;

    /// A VM's library that has been deleted or replaced since it was loaded, and that we may not
    /// open any more. Empty if there is none.
    [[nodiscard]] const std::string& lost_library() const { return lost_library_; }

private:
    void add(const OwnedFd& file, std::uintptr_t start);

    std::map<std::string, std::uintptr_t, std::less<>> addresses_;
    std::string lost_library_;
};

} // namespace opscope::remote
