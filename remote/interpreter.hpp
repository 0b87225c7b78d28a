// A process whose stacks we can read, with the reader for its VM and the text of its sources.
#pragma once

#include "remote/reader.hpp"
#include "remote/recorder_link.hpp"
#include "remote/source_files.hpp"
#include "remote/symbols.hpp"

namespace opscope::remote {

class Interpreter final : public Target {
public:
    /// `link` is null if the process has no recorder. Both must outlive this.
    Interpreter(const Process& process, const RecorderLink* link, Symbols symbols,
                const Language* language);

    /// Switches from the recorder's own stacks to the VM's, which the host's module at that path
    /// reads. Throws as `opscope_make_reader` does.
    void load_reader(const std::string& module);

    [[nodiscard]] const Process& process() const { return process_; }
    [[nodiscard]] const Language* language() const { return language_; }
    [[nodiscard]] Reader& reader() const { return *reader_; }
    [[nodiscard]] bool reads_recorder() const { return reads_recorder_; }

    /// Throws `Unreadable`.
    std::vector<VmThread> threads();
    /// What we cannot see of it, in words for the user.
    [[nodiscard]] std::vector<std::string> blind_spots() const;

    [[nodiscard]] const Memory& memory() const override { return process_; }
    [[nodiscard]] const void* symbol(std::string_view name) const override {
        return symbols_.find(name);
    }
    const std::string& source(const std::string& file) override { return sources_.text_of(file); }

private:
    const Process& process_;
    const RecorderLink* link_;
    Symbols symbols_;
    const Language* language_;
    SourceFiles sources_;
    std::unique_ptr<Reader> reader_;
    bool reads_recorder_ = true;
};

} // namespace opscope::remote
