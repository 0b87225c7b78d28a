// Reads the stack of a Lua in another process. Lua keeps no list of its states, so it takes a
// recorder in that process to say where they are.
#include "remote/reader.hpp"

#include "hosts/lua/names.hpp"
#include "hosts/lua/native_search.hpp"

#include <deque>
#include <map>

namespace opscope::lua::outside {
namespace {

using remote::expect;
using remote::Memory;

std::string text_of(const Memory& memory, const String* string, std::size_t most) {
    return memory.read_text(String::text_at(memory, string), memory.read(string).size(), most);
}

/// The memory that `NativeSearch` reads. It keeps the texts that it gives.
class SearchedMemory : public remote::LimitedMemory {
public:
    SearchedMemory(const Memory& memory, std::size_t& reads_left)
        : LimitedMemory(memory, reads_left), memory_(memory) {}

    std::string_view text(const String* string) const {
        constexpr std::size_t longest_name = 256;
        return texts_.emplace_back(text_of(memory_, string, longest_name));
    }

private:
    const Memory& memory_;
    mutable std::deque<std::string> texts_;
};

/// Names the C functions of one stack. The work for all of them together is limited.
class NativeNames {
public:
    NativeNames(const Memory& memory, const Table* registry)
        : memory_(memory), registry_(registry) {}

    /// Empty if the function has no name, or the program's tables are too large to search.
    const std::string& of(NativeKey key) {
        const auto [known, is_new] = names_.try_emplace(key);
        if (is_new) {
            known->second = search(key);
        }
        return known->second;
    }

private:
    std::string search(NativeKey key) {
        try {
            return NativeSearch(SearchedMemory(memory_, reads_left_), registry_, key).best_name();
        } catch (const remote::Unreadable&) {
            expect(reads_left_ == 0); // After any other failure, a second try may succeed.
            return {};
        }
    }

    const Memory& memory_;
    const Table* registry_;
    std::size_t reads_left_ = 1'000'000;
    std::map<NativeKey, std::string> names_;
};

/// A copy of as much of a function's code as tells its ops and their lines.
class CopiedProto : public Proto {
public:
    CopiedProto(const Memory& memory, const Proto* address)
        : Proto(memory.read(address)), original_code_(code), code_(memory.read_array(code, size)) {
        expect(type == type_tag && size > 0 && (line_count == 0 || line_count == size));
        code = code_.data();
#if LUA_VERSION_NUM >= 504
        line_steps = (line_steps_ = memory.read_array(line_steps, line_count)).data();
        absolute_lines = (marks_ = memory.read_array(absolute_lines, absolute_line_count)).data();
        // Within these bounds, `line_of` stays inside `line_steps` and its sum cannot overflow.
        const auto is_sound = [](const AbsoluteLine& mark) {
            return mark.offset >= 0 && mark.line >= 0 && mark.line < 1 << 30;
        };
        expect(size < 1 << 22 && is_sound({0, first_line}) &&
               std::ranges::all_of(marks_, is_sound));
#else
        lines = (lines_ = memory.read_array(lines, line_count)).data();
#endif
    }

    /// The op before `next_pc`, which is an address in the other process.
    const Instruction* op_before(const void* next_pc) const {
        const std::size_t index = (word(next_pc) - word(original_code_)) / sizeof(Instruction);
        expect(index <= code_.size());
        return code + std::max<std::size_t>(index, 1) - 1;
    }

private:
    const Instruction* original_code_;
    std::vector<Instruction> code_;
    std::vector<std::int8_t> line_steps_;
    std::vector<AbsoluteLine> marks_;
    std::vector<int> lines_;
};

std::string_view line_in(std::string_view text, int number) {
    for (; number > 1 && !text.empty(); --number) {
        text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    }
    return text.substr(0, text.find('\n'));
}

/// What the reader needs of a `Call`, whose own methods would follow pointers in this process.
struct CopiedCall {
    const Value* function;
    const Instruction* next_pc;
    const Call* previous; ///< Null for the call under all others.
    bool is_lua;

    CopiedCall(const Memory& memory, [[maybe_unused]] const Fiber* fiber, const Call* address) {
        const Call call = memory.read(address);
        function = call.function;
#if LUA_VERSION_NUM == 501
        next_pc =
            address == memory.read(&fiber->call) ? memory.read(&fiber->next_pc) : call.next_pc;
        previous = address == memory.read(&fiber->first_call) ? nullptr : address - 1;
        is_lua = memory.read(function).is_lua_function(memory);
#else
        next_pc = call.next_pc;
        previous = call.previous();
        is_lua = call.is_lua();
#endif
    }

    /// The fiber's top call.
    CopiedCall(const Memory& memory, const Fiber* fiber)
        : CopiedCall(memory, fiber, memory.read(&fiber->call)) {}
};

/// The coroutine that `fiber` has resumed, or null. It is the first argument of `coroutine.resume`,
/// and the upvalue of a function from `coroutine.wrap`.
const Fiber* resumed_by(const Memory& memory, const Fiber* fiber) {
    const CopiedCall call(memory, fiber);
    if (call.is_lua || !call.previous) {
        return nullptr;
    }
    const Value function = memory.read(call.function);
    const auto* closure = static_cast<const Closure*>(function.pointer);
    const bool is_wrapped =
        function.is_c_closure(memory) && memory.read(&closure->upvalue_count) > 0;
    if (!is_wrapped && call.function + 1 >= memory.read(&fiber->top)) {
        return nullptr;
    }
    const Value first = memory.read(is_wrapped ? &closure->first_upvalue : call.function + 1);
    const auto* other = static_cast<const Fiber*>(first.pointer);
    return first.is(LUA_TTHREAD) && memory.read(&other->status) == LUA_OK &&
                   CopiedCall(memory, other).previous
               ? other
               : nullptr;
}

class LuaReader final : public remote::Reader {
public:
    explicit LuaReader(remote::Target& target) : target_(target) {}

    void copy_stack(const Memory& memory, const void* state, bool /*is_running*/,
                    remote::RawStack& stack) override {
        constexpr std::size_t most_resumed = 256; // Lua allows 200 levels of C calls.
        std::vector<const Fiber*> chain;
        for (const Fiber* fiber = memory.read(static_cast<const Roots*>(state)).main;
             fiber && std::ranges::count(chain, fiber) == 0; fiber = resumed_by(memory, fiber)) {
            expect(chain.size() < most_resumed);
            chain.push_back(fiber);
        }
        for (std::size_t i = chain.size(); i-- > 0;) {
            copy_fiber(memory, chain[i], stack);
        }
    }

    std::vector<remote::Frame> describe(const Memory& memory, const void* state,
                                        remote::RawStack& stack) override {
        NativeNames natives(memory, memory.read(static_cast<const Roots*>(state)).registry);
        std::map<const void*, std::pair<CopiedProto, FunctionInfo>> protos;
        std::size_t ops = 0;
        texts_.clear();
        std::vector<remote::Frame> frames;
        for (const remote::RawFrame& raw : stack.frames) {
            if (!protos.contains(raw.code)) {
                CopiedProto proto(memory, static_cast<const Proto*>(raw.code));
                expect((ops += proto.size) < remote::largest_array);
                const FunctionInfo function = function_of(memory, proto);
                protos.try_emplace(raw.code, std::move(proto), function);
            }
            const auto& [proto, function] = protos.at(raw.code);
            const Instruction* op = proto.op_before(raw.pc);
            const std::uint32_t line = line_of(proto, op);
            frames.push_back({function, SiteInfo{static_cast<std::uint32_t>(op - proto.code), line,
                                                 op_name(op)}});
            if (raw.callee && is_any(op, calling_ops)) {
                const std::string& name = natives.of(word(raw.callee));
                frames.back().native =
                    keep(name.empty() ? anonymous_native_name(function.file, line) : name);
            }
        }
        return frames;
    }

private:
    static void copy_fiber(const Memory& memory, const Fiber* fiber, remote::RawStack& stack) {
        NativeKey callee = 0; // The C function in the call above, if that is one.
        std::size_t steps = 0;
        for (const Call* address = memory.read(&fiber->call); address;) {
            if (stack.frames.size() == remote::depth_limit) {
                stack.is_truncated = true;
                return;
            }
            expect(++steps < 2 * remote::depth_limit);
            const CopiedCall call(memory, fiber, address);
            const Value function = memory.read(call.function);
            if (call.is_lua) {
                const Proto* proto =
                    memory.read(&static_cast<const Closure*>(function.pointer)->proto);
                stack.frames.push_back(
                    {proto, address, call.next_pc, remote::at_offset<char>(nullptr, callee)});
            }
            callee = native_key(memory, function);
            address = call.previous;
        }
    }

    std::string_view keep(std::string text) { return texts_.emplace_back(std::move(text)); }

    FunctionInfo function_of(const Memory& memory, const Proto& proto) {
        const std::string source =
            proto.source ? text_of(memory, proto.source, remote::longest_text) : "=?";
        // `@` marks a file and `=` a name. Any other source is the text of a loaded string.
        const bool is_string = !source.starts_with('@') && !source.starts_with('=');
        constexpr std::size_t longest_excerpt = 45; // As in Lua's messages.
        const std::string file =
            is_string
                ? "[string \"" + std::string(line_in(source, 1).substr(0, longest_excerpt)) + "\"]"
                : source.substr(1);
        const auto line = static_cast<std::uint32_t>(proto.first_line);
        if (line == 0) {
            return {"main chunk", keep(file), line};
        }
        const std::vector<Definition> defined =
            definitions_in(line_in(is_string ? source : target_.source(file), proto.first_line));
        const bool is_named = defined.size() == 1 && !defined.front().name.empty();
        return {keep(is_named ? defined.front().name : anonymous_name(file, line)), keep(file),
                line};
    }

    remote::Target& target_;
    std::deque<std::string> texts_;
};

} // namespace
} // namespace opscope::lua::outside

opscope::remote::Reader* opscope_make_reader(opscope::remote::Target& target) {
    const std::string version =
        target.memory().read_c_text(static_cast<const char*>(target.symbol("lua_ident")));
    if (version.find(LUA_VERSION ".") == std::string::npos) {
        throw std::runtime_error("has a version of Lua whose stack this opscope cannot read");
    }
    return new opscope::lua::outside::LuaReader(target);
}
