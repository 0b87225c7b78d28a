// Shared mappings of a file, made so that a failed store does not kill the process.
//
// A store to a mapped file raises SIGBUS if the file has been truncated, or if the disk is full and
// copies on write, as btrfs does. A handler then puts plain memory in the file's place, and the
// store goes there. Every other SIGBUS is passed on.
#pragma once

#include <atomic>
#include <csignal>
#include <cstddef>
#include <functional>

namespace opscope {

class FileMappings {
public:
    /// `on_fault` is called in the signal handler, once, after `cut_off`.
    explicit FileMappings(std::function<void()> on_fault = {}) : on_fault_(std::move(on_fault)) {}
    FileMappings(const FileMappings&) = delete;
    FileMappings& operator=(const FileMappings&) = delete;
    ~FileMappings();

    /// Null if it cannot be mapped.
    char* map(int file, std::size_t offset, std::size_t size);
    void unmap(const char* begin);

    /// Replaces every mapping with zeros that belong to no file.
    void cut_off();
    bool is_cut_off() const { return is_cut_off_; }

private:
    struct Entry;

    template <class Visit>
    static void for_each_entry(Visit visit);
    static void on_bus_error(int signal, siginfo_t* info, void* context);

    /// The mappings of all files. The handler takes no lock, so an entry is reused, never freed.
    static std::atomic<Entry*> entries_;

    std::function<void()> on_fault_;
    std::atomic<bool> is_cut_off_{false};
};

/// Gives memory of a mapping its pages now. False if a store there would raise SIGBUS.
bool prepare_for_stores(char* begin, std::size_t size);

} // namespace opscope
