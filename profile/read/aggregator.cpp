#include "profile/read/aggregator.hpp"

#include "profile/read/container/totals_reader.hpp"

namespace opscope::profile {

Emitter& Aggregator::thread(std::uint32_t number) {
    Totals& totals = threads_.try_emplace(number, file_, ThreadId{number}).first->second;
    if (most_frames_ == 0) {
        return totals;
    }
    return logs_.try_emplace(number, totals, most_frames_).first->second;
}

void Aggregator::finish(Builder& builder) {
    file_.finish();
    Input input = open_memory(memory_.bytes);
    ChunkReader chunks(input, Limits{});
    std::map<std::uint32_t, TotalsReader> readers;
    for (chunks.next_run(); const auto chunk = chunks.next();) {
        readers.try_emplace(chunk->thread, builder).first->second.read(*chunk);
    }
    for (auto& [number, reader] : readers) {
        reader.finish(number);
    }
    for (Thread& thread : builder.profile().threads) {
        if (const auto log = logs_.find(thread.number); log != logs_.end()) {
            thread.frames = log->second.finish(builder);
        }
    }
}

} // namespace opscope::profile
