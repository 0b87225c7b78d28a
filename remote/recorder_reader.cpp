#include "remote/recorder_reader.hpp"

#include "runcore/session/attach_page.hpp"

#include <deque>

namespace opscope::remote {
namespace {

class RecorderReader final : public Reader {
public:
    void copy_stack(const Memory& memory, const void* state, bool /*is_running*/,
                    RawStack& stack) override {
        const auto thread = memory.read(static_cast<const AttachPage::Thread*>(state));
        if (thread.is_recorded == 0) {
            return;
        }
        const FrameStack::Frame* top = memory.read(thread.frames.top);
        const std::size_t depth =
            (word(top) - word(memory.read(thread.frames.ground))) / sizeof *top;
        const Site* site =
            memory.read(thread.frames.pending_pc) ? nullptr : memory.read(thread.frames.site);
        stack.is_truncated = depth > depth_limit;
        for (std::size_t i = 0; i < std::min(depth, depth_limit); ++i) {
            const auto frame = memory.read(top - i);
            // An embedder's VM may have gone on to further ops, which it counts by itself.
            if (i == 0 && thread.vm_state) {
                const Site* counted = memory.read(static_cast<const Site* const*>(thread.vm_state));
                site = memory.read(&counted->function) == frame.function ? counted : site;
            }
            stack.frames.push_back({.code = frame.function, .pc = site});
            site = frame.callers_site;
        }
    }

    std::vector<Frame> describe(const Memory& memory, const void* /*state*/,
                                RawStack& stack) override {
        texts_.clear();
        const auto text = [&](std::string_view remote) -> std::string_view {
            return texts_.emplace_back(memory.read_text(remote.data(), remote.size()));
        };
        std::vector<Frame> frames;
        for (const RawFrame& raw : stack.frames) {
            const Function function = memory.read(static_cast<const Function*>(raw.code));
            Frame& frame = frames.emplace_back(
                Frame{{text(function.name), text(function.file), function.line}});
            if (raw.pc && raw.pc != raw.code) { // A function's `entry` is at its start.
                const Site site = memory.read(static_cast<const Site*>(raw.pc));
                const Traits traits = memory.read(site.traits);
                frame.site = {.offset = site.offset,
                              .line = site.line,
                              .op = text(traits.op),
                              .file = text(traits.file)};
                frame.native = text(traits.native);
            }
        }
        return frames;
    }

private:
    std::deque<std::string> texts_;
};

} // namespace

std::unique_ptr<Reader> make_recorder_reader() {
    return std::make_unique<RecorderReader>();
}

} // namespace opscope::remote
