// What a recorder asks of the VM that it records.
#pragma once

#include "lineinfo/site.hpp"

namespace opscope {

class Host {
public:
    /// Describes a pc that is not in the cache. Its texts must last until the next call. In modes
    /// `calls` and `sample` the op may have run already.
    virtual void describe(Pc pc, SiteInfo& site) = 0;

    /// A host that leaves the frames alone while recording is stopped, or in mode `sample`, brings
    /// them up to date here: before recording starts, and before a sample is charged. `sampled` is
    /// the op that the sample fell in, if the recorder knows it; the host may `locate` another.
    virtual void rebuild_frames(Pc /*sampled*/) {}

    /// Called on the sampler's thread when a sample falls due. A host with no per-op work makes
    /// its VM call `Recorder::poll` soon.
    virtual void request_poll() {}

    /// Called on the sampler's thread: the op that is running, if the VM counted it itself and the
    /// recorder has yet to hear of it.
    virtual const Site* site_counted_inline() const { return nullptr; }

    /// Called on the sampler's thread while this one is running: whether that is the VM's garbage
    /// collector. A host that can tell sets the note `gc`.
    virtual bool is_collecting() const { return false; }

    /// Whether the VM may carry on in another of the system's threads without a word.
    virtual bool moves_between_threads() const { return false; }

    /// Whether an op ends for good when its frame is popped. In mode `sample` most hosts pop frames
    /// that are still running, to rebuild them.
    virtual bool ops_end_with_frames() const { return false; }

    /// For `opscope stack`: where a reader in another process begins to read this thread's stack.
    virtual const void* vm_state() const { return nullptr; }

    /// Most of its pcs are at least `2^pc_grain()` bytes apart.
    virtual int pc_grain() const { return 0; }

protected:
    ~Host() = default;
};

/// Counts a thread's ops without its recorder, and so must hear of what the recorder does.
class Shortcuts {
public:
    /// Tells the recorder of new frames, and where the top one has got to.
    virtual void catch_up() = 0;
    /// See `Recorder::forget`.
    virtual void forget(Pc begin, std::size_t size) = 0;
    virtual void forget_all() = 0;

protected:
    ~Shortcuts() = default;
};

} // namespace opscope
