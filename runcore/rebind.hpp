// Sends the calls that loaded code makes to a library function to a function of ours.
//
// Such a call goes through a slot in the caller's global offset table, which the dynamic linker
// fills with the function's address. We write our own address there. No code is changed.
#pragma once

#include <span>
#include <string_view>

namespace opscope {

struct Rebinding {
    std::string_view name;
    void* replacement;
    /// Null to replace calls only. Otherwise `dlsym` too gives the replacement in place of this.
    void* original;
};

/// Rebinds in the program and in every library, unless none was loaded since the last time.
void rebind_loaded_code(std::span<const Rebinding> rebindings);

} // namespace opscope
