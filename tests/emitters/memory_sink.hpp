// A sink that keeps each write apart.
#pragma once

#include "emitters/io/sink.hpp"

#include <numeric>
#include <string>
#include <vector>

struct MemorySink : opscope::Sink {
    void write(std::string_view bytes) override { writes.emplace_back(bytes); }
    std::string text() const {
        return std::accumulate(writes.begin(), writes.end(), std::string());
    }

    std::vector<std::string> writes;
};
