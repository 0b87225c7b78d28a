// Reads the source files of another process, unless they may differ from the code that it runs.
#pragma once

#include "lineinfo/languages.hpp"
#include "remote/process.hpp"

#include <map>
#include <set>

namespace opscope::remote {

class SourceFiles {
public:
    /// `language` is null for an embedder's VM.
    SourceFiles(const Process& process, const Language* language)
        : process_(process), language_(language), started_ns_(process.program_start_ns()) {}

    /// Empty if there is no such file of code, or it has changed.
    const std::string& text_of(const std::string& file);

    /// The files that were asked for, and have changed since the program started.
    [[nodiscard]] const std::set<std::string>& changed() const { return changed_; }

private:
    std::string read(const std::string& file);

    const Process& process_;
    const Language* language_;
    std::uint64_t started_ns_; ///< Since the epoch.
    std::map<std::string, std::string> texts_;
    std::set<std::string> changed_;
    std::size_t bytes_ = 0;
};

} // namespace opscope::remote
