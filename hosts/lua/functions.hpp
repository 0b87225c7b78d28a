// Gives each piece of Lua code its function in the profile, for as long as the code lives.
#pragma once

#include "hosts/lua/vm.hpp"
#include "runcore/record/recorder.hpp"

#include <map>

namespace opscope::lua {

class Functions {
public:
    explicit Functions(Recorder& recorder) : recorder_(recorder) {}

    /// The function that runs in `call`.
    Function& of(Fiber& fiber, const Call& call) {
        return recorder_.function_at(&call.proto(),
                                     [&]() -> Function& { return define(fiber, call); });
    }

    struct Known {
        const Proto* proto;
        Function* function;
    };

    /// The code around `pc`, if `of` has met it; else null.
    const Known* around(const Instruction* pc) const;

    /// Lua is freeing a block that may be a `Proto`.
    void forget(const Proto* block);

private:
    /// What was compiled in one piece: a file or a string.
    struct Chunk {
        std::string file;
        std::string text;
        std::vector<std::uint32_t> line_starts;
        std::size_t functions = 0; ///< Those in `known_`. They keep the chunk's key alive.

        std::string_view line(int number);
    };

    Function& define(Fiber& fiber, const Call& call);
    Chunk& chunk_of(Fiber& fiber, const Call& call);

    Recorder& recorder_;
    std::map<const Instruction*, Known> known_;
    std::map<const String*, Chunk> chunks_;
};

} // namespace opscope::lua
