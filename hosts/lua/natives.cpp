// Tables are read where they lie: Lua's API would use the stack of the function that is running.
#include "hosts/lua/natives.hpp"

#include <set>

namespace opscope::lua {
namespace {

struct Field {
    std::string_view name;
    Value value;

    const Table* table() const {
        return value.is(LUA_TTABLE) ? static_cast<const Table*>(value.pointer) : nullptr;
    }
};

/// Calls `visit` with each field that has a string for its key.
template <class Visit>
void for_each_field(const Table* table, Visit visit) {
    for (std::size_t i = 0; table && i < std::size_t{1} << table->log_entries; ++i) {
        const TableEntry& entry = table->entries[i];
        const Value value{{entry.value_pointer}, entry.value_tag};
        if ((entry.key_tag & 0x0f) == LUA_TSTRING && !value.is(LUA_TNIL)) {
            visit(Field{static_cast<const String*>(entry.key_pointer)->text(), value});
        }
    }
}

/// Gathers the names under which the registry leads to one C function.
class Search {
public:
    Search(const Table* registry, NativeKey key) : key_(key) {
        for_each_field(registry, [&](const Field& field) {
            if (field.name == LUA_LOADED_TABLE) {
                for_each_field(field.table(), [&](const Field& module) { search_module(module); });
            } else {
                search_metatable(field);
            }
        });
    }

    /// Empty if there is none. Of several, the same one is chosen in every run.
    std::string best_name() const {
        // A binding may serve many functions with closures of one.
        const char* others = closures_.size() > 1 ? " and others" : "";
        return names_.empty() ? "" : names_.begin()->second + others;
    }

private:
    /// From the most telling to the least.
    enum Rank : std::uint8_t { standard, in_module, method, global };

    void consider(const Value& value, Rank rank, std::string_view owner, std::string_view joint,
                  std::string_view name) {
        if (native_key(value) == key_) {
            names_.emplace(rank, std::string(owner).append(joint).append(name));
            closures_.insert(value.pointer);
        }
    }

    static bool is_among(std::string_view name, std::string_view words) {
        return words.find(" " + std::string(name) + " ") != std::string_view::npos;
    }

    // Programs copy standard functions into modules and globals of their own.
    void search_module(const Field& module) {
        constexpr std::string_view libraries =
            " coroutine debug io math os package string table utf8 ";
        constexpr std::string_view basics =
            " assert collectgarbage dofile error getmetatable ipairs load loadfile next pairs pcall"
            " print rawequal rawget rawlen rawset require select setmetatable tonumber tostring"
            " type warn xpcall ";
        consider(module.value, in_module, module.name, "", "");
        const Rank rank = is_among(module.name, libraries) ? standard : in_module;
        for_each_field(module.table(), [&](const Field& field) {
            if (native_key(field.value) != key_) {
                return;
            }
            if (module.name == "_G") {
                consider(field.value, is_among(field.name, basics) ? standard : global, "", "",
                         field.name);
            } else {
                consider(field.value, rank, module.name, ".", field.name);
            }
        });
    }

    void search_metatable(const Field& type) {
        const auto consider_method = [&](const Field& field) {
            consider(field.value, method, type.name, ":", field.name);
        };
        for_each_field(
            type.name == LUA_PRELOAD_TABLE ? nullptr : type.table(), [&](const Field& field) {
                consider_method(field);
                for_each_field(field.name == "__index" ? field.table() : nullptr, consider_method);
            });
    }

    NativeKey key_;
    std::set<std::pair<Rank, std::string>> names_;
    std::set<const void*> closures_;
};

} // namespace

std::string native_name(Fiber& fiber, NativeKey key, const Call& caller, const Instruction* op) {
    const void* registry = lua_topointer(fiber.state(), LUA_REGISTRYINDEX);
    if (std::string name = Search(static_cast<const Table*>(registry), key).best_name();
        !name.empty()) {
        return name;
    }
    const Proto& proto = caller.proto();
    const bool iterates = is_any(op, iterate | start_iterating);
    if (const std::string_view maker = iterates ? maker_of_iterator(proto, op) : "";
        !maker.empty()) {
        return std::string(maker) + " iterator";
    }
    const lua_Debug info = caller.info(fiber.state(), "S");
    const std::string_view file = info.short_src;
    return "<C function called at " + std::string(file.substr(file.rfind('/') + 1)) + ":" +
           std::to_string(line_of(proto, op)) + ">";
}

} // namespace opscope::lua
