// The texts of the files that another process runs, as far as they can be trusted to be that.
#pragma once

#include "lineinfo/languages.hpp"
#include "remote/process.hpp"

#include <map>
#include <set>

namespace opscope::remote {

class SourceFiles {
public:
    /// `language` is null for an embedder's VM.
    SourceFiles(const Process& process, const Language* language, std::uint64_t loaded_ns)
        : process_(process), language_(language), loaded_ns_(loaded_ns) {}

    /// Empty if there is no such file of code, or it has changed.
    const std::string& text_of(const std::string& file);

    /// Those that were asked for, and have changed since the process loaded its code.
    [[nodiscard]] const std::set<std::string>& changed() const { return changed_; }

private:
    std::string read(const std::string& file);

    const Process& process_;
    const Language* language_;
    std::uint64_t loaded_ns_; ///< Since the epoch: the earliest that it can have done so.
    std::map<std::string, std::string> texts_;
    std::set<std::string> changed_;
    std::size_t bytes_ = 0;
};

} // namespace opscope::remote
