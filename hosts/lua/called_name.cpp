#include "hosts/lua/called_name.hpp"

#include "hosts/lua/bytecode.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace opscope::lua {
namespace {

std::string_view ask_lua(Fiber& fiber, const Call& call) {
    const char* name = fiber.info(call, "n").name;
    return name && std::string_view(name) != "?" ? name : "";
}

#if LUA_VERSION_NUM > 501
/// The locals that live between two offsets, with offsets that count from the first.
std::vector<Local> locals_between(const Proto& proto, int first, int last) {
    std::vector<Local> locals;
    for (const Local& local : std::span(proto.locals, proto.local_count)) {
        if (local.first_offset > last) {
            break;
        }
        if (local.end_offset > first) {
            locals.push_back({local.name, local.first_offset - first, local.end_offset - first});
        }
    }
    return locals;
}
#endif

} // namespace

// Lua reads the caller's code from its start up to the call, which is quadratic in a chunk that
// calls thousands of functions. So it is shown a copy of the caller that starts near the call. Lua
// 5.1 takes no copy: it knows a call by its number.
std::string_view called_name(Fiber& fiber, const Call& call) {
#if LUA_VERSION_NUM == 501
    return ask_lua(fiber, call);
#else
    // How many ops Lua may read before the one that loads the callee, to find a key or a condition.
    constexpr std::ptrdiff_t context_ops = 200;
    const Call& caller = *call.previous();
    if (!caller.is_lua() || !is_any(caller.pc(), Family::call)) {
        return ask_lua(fiber, call);
    }
    Proto proto = caller.proto();
    const Instruction* load = op_that_loads_callee(caller.pc(), proto.code);
    const auto skipped = static_cast<int>(load ? load - proto.code - context_ops : 0);
    if (skipped <= 0) {
        return ask_lua(fiber, call);
    }
    const std::vector<Local> locals =
        locals_between(proto, skipped, static_cast<int>(caller.pc() - proto.code));
    proto.code += skipped;
    proto.size -= skipped;
    proto.locals = locals.data();
    proto.local_count = static_cast<int>(locals.size());

    Closure closure{};
    closure.type = caller.closure().type;
    closure.proto = &proto;
    Value function = *caller.function;
    function.pointer = &closure;
    Call short_caller = caller;
    short_caller.function = &function;
    Call callee = call;
    callee.previous_call = &short_caller;
    return ask_lua(fiber, callee);
#endif
}

} // namespace opscope::lua
