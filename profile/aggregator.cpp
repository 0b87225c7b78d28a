#include "profile/aggregator.hpp"

#include "profile/totals_reader.hpp"

namespace opscope::profile {

Totals& Aggregator::thread(std::uint32_t number) {
    return threads_.try_emplace(number, file_, ThreadId{number}).first->second;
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
}

} // namespace opscope::profile
