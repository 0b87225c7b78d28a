// Sends the calls that loaded code makes to a library function to a function of ours.
//
// Such a call goes through a slot in the caller's global offset table, which the dynamic linker
// fills with the function's address. We write our own address there. No code is changed.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

namespace opscope {

struct Rebinding {
    std::string_view name;
    void* original; ///< A caller that is bound to another function of this name is left alone.
    void* replacement;
};

/// It leaves out the module that it is in, and the file that defines a function, whose own calls
/// go through no table.
class Rebinder {
public:
    /// Rebinds in the program and in every library, unless none was loaded since the last time. So
    /// pass the same list each time. Returns false if a table could not be written.
    bool rebind_loaded_code(std::span<const Rebinding> rebindings);

private:
    std::atomic<std::uint64_t> loads_seen_{0};
};

} // namespace opscope
