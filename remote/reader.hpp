// What a host provides so that its VM's stacks can be read from another process.
//
// A reader depends on the VM's headers, so each version of a VM has its own, in a module that the
// command loads. The module exports `opscope_make_reader`.
#pragma once

#include "lineinfo/site.hpp"
#include "remote/memory.hpp"

#include <sys/types.h>

#include <optional>

namespace opscope::remote {

/// A deeper stack loses its outer frames, as in a recorder's sample.
inline constexpr std::size_t depth_limit = 10'000;
inline constexpr std::size_t most_threads = 10'000;

/// The process that is read.
class Target {
public:
    [[nodiscard]] virtual const Memory& memory() const = 0;
    /// Where the executable, or a VM's library, has what it exports by that name; or null.
    [[nodiscard]] virtual const void* symbol(std::string_view name) const = 0;
    /// The text of a file of code, by the name that the process has for it. Empty if there is none.
    virtual const std::string& source(const std::string& file) = 0;

protected:
    ~Target() = default;
};

struct VmThread {
    const void* state = nullptr; ///< Where the reader begins.
    pid_t id = 0;                ///< As the process itself knows it; 0 for its first thread.
    std::string name;
};

/// A frame as it was copied. Its addresses mean something only to the reader.
struct RawFrame {
    const void* code = nullptr;
    const void* activation = nullptr;
    const void* pc = nullptr;
    const void* callee = nullptr;
};

struct RawStack {
    std::vector<RawFrame> frames; ///< The innermost first.
    bool is_truncated = false;
};

/// A frame with its names, which are valid until the reader's next `describe`.
struct Frame { // NOLINT(bugprone-exception-escape): as for `SiteInfo`.
    FunctionInfo function;
    std::optional<SiteInfo> site{}; ///< Nothing if it is not known where in its code it is.
    std::string_view native{};      ///< What it is calling, if that is native code.
};

/// Its functions throw `Unreadable`.
class Reader {
public:
    Reader() = default;
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    virtual ~Reader() = default;

    /// Finds the VM's threads, where no recorder lists them: see `Host::vm_state`.
    virtual std::vector<VmThread> threads(const Memory& /*memory*/) { return {}; }
    /// What it cannot see in a process with no recorder and several threads; or nothing.
    [[nodiscard]] virtual std::string_view blind_spot() const { return {}; }

    /// Fills an empty `stack`. This runs on the thread's core in its place, so it must be brief.
    /// A thread that `is_running` may be halfway through a call.
    virtual void copy_stack(const Memory& memory, const void* state, bool is_running,
                            RawStack& stack) = 0;

    /// Names the frames, the innermost first. The thread has run on, but what `copy_stack` read is
    /// still in `memory` as it was. This step too may set `stack.is_truncated`.
    virtual std::vector<Frame> describe(const Memory& memory, const void* state,
                                        RawStack& stack) = 0;
};

} // namespace opscope::remote

/// The caller owns the reader, and `target` outlives it. Throws `std::runtime_error`, with words
/// that follow the process's name, if the VM is not the one that the module was built for.
extern "C" [[gnu::visibility("default")]] opscope::remote::Reader*
opscope_make_reader(opscope::remote::Target& target);
