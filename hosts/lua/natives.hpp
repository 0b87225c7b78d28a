// Finds the C function that an op is about to call, and names it.
#pragma once

#include "hosts/lua/bytecode.hpp"
#include "lineinfo/native_cache.hpp"

namespace opscope::lua {

/// 0 for anything but a C function. Closures of one C function share their key.
template <class Memory>
[[gnu::always_inline]] inline NativeKey native_key(const Memory& memory, const Value& callee) {
    if (callee.is_light_function()) {
        return word(callee.pointer);
    }
    return callee.is_c_closure(memory)
               ? word(memory.read(&static_cast<const Closure*>(callee.pointer)->proto))
               : 0;
}

inline NativeKey native_key(const Value& callee) {
    return native_key(OwnMemory{}, callee);
}

/// The ops that call what is in their register A. `TFORPREP` makes its loop's first call.
inline constexpr unsigned calling_ops = call | tail_call | iterate | start_iterating;

/// As a loaded module or a registered metatable has it: `string.gsub`, `FILE*:read`, `print`.
/// Otherwise it is named after the op at `op` of `caller`, which is the first to call it.
std::string native_name(Fiber& fiber, NativeKey key, const Call& caller, const Instruction* op);

/// The same for a C function that Lua code has called, and that is running in `native`.
inline std::string native_name(Fiber& fiber, const Call& native) {
    return native_name(fiber, native_key(*native.function), *native.previous(),
                       native.previous()->pc());
}

/// The key of the C function that `call` is calling by an op; 0 if there is none.
inline NativeKey native_called_by(const Fiber& fiber, const Call& call) {
    const bool calls_c = &call != fiber.call && call.is_lua_and_not_hooked() &&
                         is_any(call.pc(), calling_ops) && !call.next()->is_lua();
    return calls_c ? native_key(*call.next()->function) : 0;
}

} // namespace opscope::lua
