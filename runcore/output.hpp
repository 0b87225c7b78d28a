// One process's profile: its files, and an emitter on them for each thread.
#pragma once

#include "emitters/chunk_file.hpp"
#include "emitters/emitter.hpp"
#include "runcore/destination.hpp"
#include "runcore/sources.hpp"

#include <set>

namespace opscope {

/// The session's mutex guards it.
class Output {
public:
    /// `sink` is null for format `none`.
    Output(const Settings& settings, const Destination& destination,
           std::unique_ptr<FileSink> sink);

    /// For format `totals` it is a `Totals`. It must not outlive this.
    std::unique_ptr<Emitter> add_thread(std::string_view name);
    void rename_thread(const Emitter& emitter, std::string_view name);

    void note(std::string_view key, std::string_view value);
    /// Stores the file's text, the first time.
    void add_source(std::string_view file, const Sources& sources);

    /// Returns whether all was written.
    bool finish();

    void before_fork();
    void after_fork(bool in_child);

private:
    const Settings& settings_;
    const Destination& destination_;
    std::string command_;
    std::vector<std::unique_ptr<FileSink>> sinks_;
    std::unique_ptr<ChunkFile> container_;
    std::vector<const Emitter*> threads_;
    std::set<std::string, std::less<>> sources_;
};

} // namespace opscope
