// Finds the name of a C function. Tables are read where they lie: Lua's API would use the stack of
// the function that is running.
#pragma once

#include "hosts/lua/natives.hpp"

#include <set>

namespace opscope::lua {

struct Field {
    std::string_view name;
    Value value;

    const Table* table() const {
        return value.is(LUA_TTABLE) ? static_cast<const Table*>(value.pointer) : nullptr;
    }
};

/// Gathers the names under which the registry leads to one C function. Its pointers are addresses
/// in `Memory`, whose `read` copies an object, and whose `text` gives a string's.
template <class Memory>
class NativeSearch {
public:
    NativeSearch(const Memory& memory, const Table* registry, NativeKey key)
        : memory_(memory), key_(key) {
        for_each_field(registry, [&](const Field& field) {
            if (field.name == "_LOADED") {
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

    /// Calls `visit` with each field whose key is a string, and whose value is a table or a
    /// function.
    template <class Visit>
    void for_each_field(const Table* address, Visit visit) const {
        const Table table = address ? memory_.read(address) : Table{};
        for (std::size_t i = 0; address && i < std::size_t{1} << (table.log_entries & 31); ++i) {
            const TableEntry entry = memory_.read(table.entries + i);
            const Value value{{entry.value_pointer}, entry.value_tag};
            if ((entry.key_tag & 0x0f) == LUA_TSTRING &&
                (value.is(LUA_TTABLE) || value.is(LUA_TFUNCTION))) {
                visit(Field{memory_.text(static_cast<const String*>(entry.key_pointer)), value});
            }
        }
    }

    void consider(const Value& value, Rank rank, std::string_view owner, std::string_view joint,
                  std::string_view name) {
        if (native_key(memory_, value) == key_) {
            names_.emplace(rank, std::string(owner).append(joint).append(name));
            closures_.insert(value.pointer);
        }
    }

    static bool is_among(std::string_view name, std::string_view words) {
        return words.find(" " + std::string(name) + " ") != std::string_view::npos;
    }

    // Programs copy standard functions into modules and globals of their own, so a standard name
    // ranks first.
    void search_module(const Field& module) {
        constexpr std::string_view libraries =
            " bit32 coroutine debug io math os package string table utf8 ";
        constexpr std::string_view basics =
            " assert collectgarbage dofile error getmetatable ipairs load loadfile next pairs pcall"
            " print rawequal rawget rawlen rawset require select setmetatable tonumber tostring"
            " type warn xpcall getfenv loadstring setfenv unpack ";
        consider(module.value, in_module, module.name, "", "");
        const Rank rank = is_among(module.name, libraries) ? standard : in_module;
        for_each_field(module.table(), [&](const Field& field) {
            if (native_key(memory_, field.value) != key_) {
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
        for_each_field(type.name == "_PRELOAD" ? nullptr : type.table(), [&](const Field& field) {
            consider_method(field);
            for_each_field(field.name == "__index" ? field.table() : nullptr, consider_method);
        });
    }

    const Memory& memory_;
    NativeKey key_;
    std::set<std::pair<Rank, std::string>> names_;
    std::set<const void*> closures_;
};

} // namespace opscope::lua
