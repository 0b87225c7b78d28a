// Notes when each frame of a replayed run began and ended, in bounded memory.
#pragma once

#include "emitters/emitter.hpp"
#include "profile/builder.hpp"

namespace opscope::profile {

/// Stands in front of a thread's emitter. Its clock is the sum of the op times so far. When the
/// log is full, the shortest frames go; a caller outlasts its callees, so the rest still nest.
class FrameLog final : public Emitter {
public:
    FrameLog(Emitter& next, std::uint32_t most_frames) : next_(next), most_frames_(most_frames) {}

    void define(opscope::Function& function) override;
    void define(opscope::Site& site) override { next_.define(site); }
    void enter(opscope::Function& function, const opscope::Site* from, Entry entry) override;
    void leave() override;
    void op(const opscope::Site& site, Nanoseconds time) override;
    void escape(const opscope::Site& site) override { next_.escape(site); }
    void end_runloop() override { next_.end_runloop(); }

    /// Ends the open frames, and gives all that were kept, in the order in which they began.
    std::vector<Span> finish(Builder& builder);

private:
    /// Viewers draw nothing useful from deeper frames, which so count as their callers' own time.
    static constexpr std::size_t deepest = 1000;

    struct Frame {
        Span span; ///< Its function is a `FunctionId` until `finish`.
        std::uint64_t serial;
    };

    struct Definition {
        std::string name;
        std::string file;
        std::uint32_t line;
        std::uint32_t variant;
    };

    void close();

    Emitter& next_;
    std::uint32_t most_frames_;
    std::map<Index, Definition> functions_;
    std::vector<Frame> open_;
    std::vector<Frame> closed_;
    std::uint64_t too_deep_ = 0; ///< How many frames are open above `open_`.
    std::uint64_t serial_ = 0;
    Nanoseconds now_ = 0;
    Nanoseconds shortest_ = 1;
};

} // namespace opscope::profile
