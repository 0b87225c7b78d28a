#include "hosts/lua/natives.hpp"

#include "hosts/lua/names.hpp"
#include "hosts/lua/native_search.hpp"

namespace opscope::lua {

std::string native_name(Fiber& fiber, NativeKey key, const Call& caller, const Instruction* op) {
    if (std::string name = NativeSearch(OwnMemory{}, registry_of(fiber.state()), key).best_name();
        !name.empty()) {
        return name;
    }
    const Proto& proto = caller.proto();
    const bool iterates = is_any(op, iterate | start_iterating);
    if (const std::string_view maker = iterates ? maker_of_iterator(proto, op) : "";
        !maker.empty()) {
        return std::string(maker) + " iterator";
    }
    return anonymous_native_name(fiber.info(caller, "S").short_src, line_of(proto, op));
}

} // namespace opscope::lua
