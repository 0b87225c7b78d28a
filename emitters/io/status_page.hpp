// A container's status, where a store reaches the file even with no descriptor or memory left.
#pragma once

#include "emitters/container.hpp"
#include "emitters/io/file_mappings.hpp"

#include <chrono>
#include <optional>

namespace opscope {

/// It is a mapping of its own, which outlasts the others: after the end of the run, and in forked
/// children. Any thread or signal handler may call it.
class StatusPage {
public:
    /// `file` begins with a preamble. If it is -1, the status is kept in memory.
    explicit StatusPage(int file);

    void set_ending(container::Ending ending) {
        note_usage();
        store(status_->ending, ending);
    }
    /// Notes the time since this was made.
    void note_elapsed();
    /// The same, and the peak memory. That opens a descriptor, which a thread of ours must not do.
    void note_usage();
    void set_loss(container::Loss loss) { store(status_->loss, loss); }
    void set_has_unwritten_chunks() { store(status_->has_unwritten_chunks, 1U); }
    void count_lost_child(int error);

    /// The status, if the file does not hold it already.
    std::optional<container::Status> unwritten() const;

private:
    template <class Field>
    static void store(Field& field, Field value) {
        std::atomic_ref(field).store(value);
    }

    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    FileMappings mappings_;
    container::Status in_memory_;
    container::Status* status_ = &in_memory_;
};

/// The status of the container at `path`, which another process wrote or is writing.
std::optional<container::Status> read_status(const char* path);

/// These change one field of it. All three are safe in a signal handler.
void write_ending(const char* path, container::Ending ending);
void write_loss(const char* path, container::Loss loss);

} // namespace opscope
