// Reads subs and ops out of Parrot's bytecode segments, for one thread.
#pragma once

#include "runcore/record/recorder.hpp"

#include <atomic>
#include <unordered_map>
#include <vector>

// Last, for the sake of Parrot's macros.
#include "hosts/parrot/vm.hpp"

namespace opscope::parrot {

class Code {
public:
    explicit Code(Recorder& recorder) : recorder_(recorder) {}

    Function& function_of(Interp* interp, const Sub& sub) {
        visit(*sub.seg);
        return recorder_.function_at(first_op(sub),
                                     [&]() -> Function& { return define(interp, sub); });
    }

    void describe(Interp* interp, PackFile_ByteCode& segment, const opcode_t* pc, SiteInfo& site);

private:
    /// A segment as it was last seen. One that is still being compiled grows and moves between the
    /// `:immediate` subs that run in it.
    struct Layout {
        const opcode_t* data = nullptr;
        std::size_t size = 0;
        /// For each word, as far as they have been needed. Parrot's own table has one for each op.
        std::vector<std::uint32_t> lines{};
        std::size_t ops = 0; ///< How many ops `lines` covers.
    };

    Layout& visit(PackFile_ByteCode& segment) {
        if (&segment != last_segment_ || segment.base.data != last_->data ||
            segment.base.size != last_->size || frees_ != frees_seen_) {
            look_up(segment);
        }
        return *last_;
    }

    void look_up(PackFile_ByteCode& segment);
    static void count_frees_in(PackFile& file);
    Function& define(Interp* interp, const Sub& sub);
    std::uint32_t line_at(Interp* interp, PackFile_ByteCode& segment, std::size_t offset);

    /// How many segments have been freed, by any thread. A new one may look just like one of them.
    static inline std::atomic<std::size_t> frees_{0};

    Recorder& recorder_;
    const PackFile_ByteCode* last_segment_ = nullptr;
    Layout* last_ = nullptr;
    std::size_t frees_seen_ = 0;
    std::unordered_map<const PackFile_ByteCode*, Layout> layouts_;
};

} // namespace opscope::parrot
