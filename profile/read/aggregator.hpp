// Sums replayed events with the recorder's own aggregator, so that all formats agree.
#pragma once

#include "emitters/totals.hpp"
#include "profile/read/frame_log.hpp"
#include "profile/read/read.hpp"

namespace opscope::profile {

class Aggregator {
public:
    explicit Aggregator(const ReadOptions& options)
        : most_frames_(options.keep_frames ? options.limits.frames : 0) {}

    Emitter& thread(std::uint32_t number);

    /// Ends the run. Frames that are still open end with it.
    void finish(Builder& builder);

private:
    struct Memory : Sink {
        void write(std::string_view more) override { bytes += more; }
        std::string bytes;
    };

    Memory memory_;
    ChunkFile file_{memory_};
    std::map<std::uint32_t, Totals> threads_;
    std::uint32_t most_frames_;
    std::map<std::uint32_t, FrameLog> logs_;
};

} // namespace opscope::profile
