// A sink on a file or stream that stays safe whatever the profiled program does to descriptors.
#pragma once

#include "emitters/io/descriptor.hpp"
#include "emitters/io/sink.hpp"

#include <atomic>
#include <string>

namespace opscope {

/// After a failure it warns once and drops all further bytes.
class FileSink final : public Sink {
public:
    /// Takes over `descriptor`. If the program closes it, the file is found again at the absolute
    /// `path`, or else as the program's own stream `shared`.
    FileSink(int descriptor, std::string name, std::string path, int shared = -1);
    FileSink(const FileSink&) = delete;
    FileSink& operator=(const FileSink&) = delete;
    ~FileSink() override { close(); }

    void write(std::string_view bytes) override;
    int regular_file() override;
    void fail(std::string_view cause) override;

    /// From now on the file is open only during a write, so it costs the program no descriptor.
    void close_between_writes();

    /// Has `tell` called once, when more than `size` bytes have been written.
    void when_larger_than(std::size_t size, void (*tell)()) {
        large_size_ = size;
        tell_when_large_ = tell;
    }

    /// Lets go of the file; later bytes are dropped in silence.
    void close();

    const std::string& name() const { return name_; }
    const std::string& path() const { return path_; }
    bool failed() const { return failed_; }

private:
    bool recover();
    void close_descriptor();

    int descriptor_;
    FileIdentity identity_;
    std::string name_;
    std::string path_;
    int shared_;
    std::size_t written_ = 0;
    std::size_t large_size_ = 0;
    void (*tell_when_large_)() = nullptr;
    bool stays_open_ = true;
    bool closed_ = false;
    std::atomic<bool> failed_{false};
};

} // namespace opscope
