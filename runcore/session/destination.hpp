// Decides which file each process and thread writes, so that none overwrites another's.
#pragma once

#include "emitters/io/file_sink.hpp"
#include "runcore/session/settings.hpp"

#include <memory>

namespace opscope {

/// Whether this is the process that the user started, and not one that a profiled program executed.
/// `run` is `Settings::run`.
bool is_first_process(std::string_view run);

/// The path of the file that `opscope run` has reserved; null outside a run. It reads the
/// environment, so it works even if the settings do not.
const char* output_of_run();

/// Its functions throw `std::system_error`, naming the file, when one cannot be opened.
class Destination {
public:
    /// A relative output is taken in `folder`, wherever the program goes later.
    Destination(const Settings& settings, std::string folder);

    /// The output itself if it is this process's to take, else `FILE.PID`; or null for a child
    /// that is not to be profiled.
    std::unique_ptr<FileSink> open_for_process(bool forked);

    /// `FILE.tN`, beside the process's file.
    std::unique_ptr<FileSink> open_for_thread(std::uint32_t number) const;

    /// Whether the process may still create files beside its own.
    bool can_create_files() const;

    /// Notes in the profile of the child `pid` that the program has asked it to end. It is safe in
    /// a signal handler.
    void mark_terminated(pid_t pid) const;

private:
    bool is_stream() const;
    std::string path_of(const std::string& name) const;
    std::unique_ptr<FileSink> open_stream() const;
    std::unique_ptr<FileSink> claim(const std::string& name, bool replace) const;
    std::unique_ptr<FileSink> claim_new(const std::string& name) const;

    Settings settings_;
    std::string folder_;
    std::string output_;
    std::string process_file_;
    /// What stands before the pid in the paths of children's files.
    std::array<std::string, 2> child_prefixes_;
};

} // namespace opscope
