#include "hosts/lua/native_search.hpp"

namespace opscope::lua {

std::string native_name(Fiber& fiber, NativeKey key, const Call& caller, const Instruction* op) {
    const void* registry = lua_topointer(fiber.state(), LUA_REGISTRYINDEX);
    if (std::string name =
            NativeSearch(OwnMemory{}, static_cast<const Table*>(registry), key).best_name();
        !name.empty()) {
        return name;
    }
    const Proto& proto = caller.proto();
    const bool iterates = is_any(op, iterate | start_iterating);
    if (const std::string_view maker = iterates ? maker_of_iterator(proto, op) : "";
        !maker.empty()) {
        return std::string(maker) + " iterator";
    }
    return name_after_call(proto, op, fiber.info(caller, "S").short_src);
}

} // namespace opscope::lua
