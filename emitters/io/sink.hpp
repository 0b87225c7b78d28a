// Where an emitter's bytes go.
#pragma once

#include <string_view>

namespace opscope {

class Sink {
public:
    Sink() = default;
    Sink(const Sink&) = delete;
    Sink& operator=(const Sink&) = delete;
    virtual ~Sink() = default;

    /// Appends whole records.
    virtual void write(std::string_view bytes) = 0;

    /// A descriptor of the regular file behind the sink, good until the program next runs; or -1.
    virtual int regular_file() { return -1; }

    /// The file can no longer be written, for this `cause`. It must allocate nothing.
    virtual void fail(std::string_view /*cause*/) {}
};

} // namespace opscope
