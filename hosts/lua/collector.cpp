#include "hosts/lua/collector.hpp"

#include <cstdlib>
#include <cstring>

namespace opscope::lua {
namespace {

/// The start of a `global_State`, from Lua 5.4.3.
struct Global {
    const void* unused[6];
    const void* strings[2];
    Value registry;
    Value nil;
    unsigned seed;
#if LUA_VERSION_NUM >= 505
    std::uint8_t parameters[6];
#endif
    std::uint8_t white;
    std::uint8_t phase;
    std::uint8_t kind;
    std::uint8_t is_in_step;
    std::uint8_t settings[version >= 505 ? 2 : 7];
    const Object* newest;
    const void* sweeps_next;
};

constexpr std::uint8_t generational = 1;

enum Phase : std::uint8_t { marking = 0, atomic = 2, sweeping = 3 };

const volatile Global& global_of(const Fiber& main) {
    return *static_cast<const Global*>(main.global);
}

} // namespace

bool is_collector_visible(Fiber& main) {
    const char* const ident = lua_ident;
    const char* release = ident ? std::strstr(ident, "Lua 5.4.") : nullptr;
    const bool has_step_flag =
        version > 504 ||
        (release && std::strtol(release + std::strlen("Lua 5.4."), nullptr, 10) >= 3);
    return has_step_flag && global_of(main).registry.pointer == registry_of(main.state());
}

// An incremental collector sets a flag during each step, and is never left in the atomic phase. A
// generational one is always left in the marking phase. It sweeps in one go, and so keeps no place
// in `sweeps_next` to go on from.
[[gnu::no_sanitize_thread]] bool is_collecting(const Fiber& main) {
    const volatile Global& global = global_of(main);
    const std::uint8_t phase = global.phase;
    return global.is_in_step != 0 || phase == atomic ||
           (global.kind == generational && phase != marking) ||
           (phase == sweeping && !global.sweeps_next);
}

} // namespace opscope::lua
