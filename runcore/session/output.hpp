// One process's profile: its files, and an emitter on them for each thread.
#pragma once

#include "emitters/emitter.hpp"
#include "emitters/io/chunk_file.hpp"
#include "runcore/session/destination.hpp"
#include "runcore/session/source_store.hpp"

#include <set>

namespace opscope {

class Totals;

/// One thread's emitter. It must not outlive the `Output` that made it.
struct ThreadOutput {
    std::unique_ptr<Emitter> emitter;
    Totals* totals = nullptr; ///< The same emitter, if it is of that kind.
};

/// The session's mutex guards it.
class Output {
public:
    using Notes = std::map<std::string, std::string, std::less<>>;

    /// `sink` is null for format `none`.
    Output(const Settings& settings, const Destination& destination, std::unique_ptr<FileSink> sink,
           const Notes& notes);

    /// False for a pipe or a device.
    bool is_file() const { return !sinks_.empty() && sinks_.front()->regular_file() >= 0; }

    const std::string& path() const { return sinks_.front()->path(); }

    ThreadOutput add_thread(std::string_view name);
    void rename_thread(const Emitter& emitter, std::string_view name);

    void note(std::string_view key, std::string_view value);
    void warn(std::string_view text);
    /// Stores the file's text, the first time.
    void add_source(std::string_view file, const SourceStore& sources);
    /// Stores it again, if `add_source` has been called for the file.
    void renew_source(std::string_view file, const SourceStore& sources);

    /// These three allocate nothing, and the first is safe in a signal handler.
    void set_ending(container::Ending ending);
    void note_elapsed();
    void set_loss(container::Loss loss);
    /// In a forked child, on its parent's output: the child could not open a profile of its own.
    void note_lost_child(int error);

    /// Returns whether all was written.
    bool finish();

    void before_fork();
    void after_fork(bool in_child);

private:
    void comment(std::string_view kind, std::string_view text);

    const Settings& settings_;
    const Destination& destination_;
    std::string command_;
    std::vector<std::unique_ptr<FileSink>> sinks_;
    std::unique_ptr<ChunkFile> container_;
    std::vector<const Emitter*> threads_;
    std::set<std::string, std::less<>> sources_;
    std::vector<std::string> early_warnings_; ///< They wait until pprof text has its header.
};

} // namespace opscope
