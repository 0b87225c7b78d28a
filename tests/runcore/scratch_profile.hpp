// A profile in a temporary file, and ways to look things up in it.
#pragma once

#include "profile/read/read.hpp"

#include <unistd.h>

#include <filesystem>
#include <stdexcept>

struct ScratchFile {
    ScratchFile() : path(std::filesystem::temp_directory_path() / "opscope-test-XXXXXX") {
        close(mkstemp(path.data()));
    }
    ScratchFile(const ScratchFile&) = delete;
    ScratchFile& operator=(const ScratchFile&) = delete;
    ~ScratchFile() { unlink(path.c_str()); }

    opscope::profile::Profile read() const { return opscope::profile::read({&path, 1}); }

    std::string path;
};

inline const opscope::profile::Function& function_named(const opscope::profile::Profile& profile,
                                                        const std::string& name) {
    for (const auto& function : profile.functions) {
        if (function.name == name || function.name == "vm;" + name) {
            return function;
        }
    }
    throw std::runtime_error("no function " + name);
}

/// The sum of all sites on a line.
inline opscope::profile::Site line_of(const opscope::profile::Profile& profile,
                                      std::uint32_t line) {
    opscope::profile::Site sum;
    for (const auto& site : profile.sites) {
        if (site.line == line) {
            sum.self += site.self;
            sum.escapes += site.escapes;
        }
    }
    return sum;
}
