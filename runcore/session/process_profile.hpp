// A process's profile from its opening to its end, and anew in each forked child.
#pragma once

#include "runcore/session/output.hpp"

#include <optional>

namespace opscope {

/// A child opens its own output when it next runs guest code, which one that only executes another
/// program never does. Until then its emitters write into nothing. The session's mutex guards this.
class ProcessProfile {
public:
    /// Throws `std::system_error` if this is the run's first process, and cannot open its output.
    ProcessProfile(const Settings& settings, Output::Notes notes);

    /// Null if this process records nothing, or no longer does.
    Output* output();
    bool writes_to_file() const { return output_ && output_->is_file(); }
    /// Nothing if it cannot be had, which the user is told.
    std::optional<ThreadOutput> add_thread(std::string_view name);

    /// Stored in the profile, and in those of forked children.
    void note(std::string_view key, std::string_view value);
    /// Said once on stderr, and stored in the profile.
    void warn(std::string_view text);
    SourceStore& sources() { return sources_; }
    void add_source(std::string_view file);
    /// Stores the text of `file` again, after it has changed.
    void renew_source(std::string_view file);

    /// Marks the profile as incomplete, and returns whether it was whole until now. It allocates
    /// nothing.
    bool lose(container::Loss loss);

    /// These three are safe in a signal handler, and need no mutex.
    void set_ending(container::Ending ending);
    void note_elapsed();
    void mark_terminated(pid_t child) const { destination_.mark_terminated(child); }

    /// Returns whether all was written.
    bool finish();
    bool is_finished() const { return finished_; }

    void before_fork();
    void after_fork(bool in_child);

private:
    void open(bool forked);

    const Settings& settings_;
    Destination destination_;
    SourceStore sources_;
    Output::Notes notes_;
    std::set<std::string, std::less<>> warnings_;
    std::vector<std::unique_ptr<Output>> parents_outputs_;
    std::unique_ptr<Output> output_;
    bool needs_output_ = false; ///< Forked, and no guest code has run since.
    bool finished_ = false;
    bool whole_ = true;
};

} // namespace opscope
