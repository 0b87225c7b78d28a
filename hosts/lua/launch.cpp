// How `opscope run` loads the recorder into lua.
#include "cli/launch/launcher.hpp"

#include <fmt/format.h>

#include <fstream>
#include <sstream>

namespace opscope::cli {
namespace {

std::string literal_of(std::string_view text) {
    std::string literal;
    for (const unsigned char byte : text) {
        const bool plain = byte >= ' ' && byte != '"' && byte != '\\';
        literal += plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03}", byte);
    }
    return '"' + literal + '"';
}

/// A line of Lua that loads the module for the version that runs it. A version that has no module
/// loads that of another, which then says that this Lua is not supported.
std::string loader(const std::filesystem::path& modules) {
    return fmt::format("do local f, e for _, v in ipairs{{_VERSION:sub(5), '5.4', '5.3'}} do "
                       "if not f then f, e = package.loadlib({} .. v .. '/opscope.so', "
                       "'opscope_attach') end end "
                       "if f then f() else io.stderr:write('opscope: ', e, '\\n') end end ",
                       literal_of((modules / "").string()));
}

/// Lua reads only the versioned variable if that is set, so we set one only where the user has.
void set_lua_init(Launch& launch, const std::filesystem::path& modules) {
    const std::string code = loader(modules);
    for (const std::string name : {"LUA_INIT", "LUA_INIT_5_3", "LUA_INIT_5_4"}) {
        const std::string own = launch.variable(name);
        if ((name == "LUA_INIT" || std::getenv(name.c_str()) != nullptr) &&
            !own.starts_with(code)) {
            launch.environment[name] =
                code + (own.starts_with('@') ? "dofile" + literal_of(own.substr(1)) : own);
        }
    }
}

/// `-E` ignores the variables, so the loader goes on the command line and takes itself off `arg`.
void add_loader_if_isolated(Launch& launch, const std::filesystem::path& modules) {
    constexpr const char* mend_arg =
        "local n = 0 while arg[n - 1] do n = n - 1 end "
        "if n < 0 then arg[n + 2], arg[n + 1], arg[n] = arg[n], nil, nil "
        "else table.remove(arg, 1) table.remove(arg, 1) end";
    bool isolated = false;
    bool reads_stdin = true;
    auto word = launch.argv.begin() + 1;
    for (; word < launch.argv.end() && word->starts_with('-') && *word != "-"; ++word) {
        if (*word == "--") {
            ++word;
            break;
        }
        isolated = isolated || *word == "-E";
        reads_stdin = reads_stdin && !word->starts_with("-e") && *word != "-i" && *word != "-v";
        word += (*word == "-e" || *word == "-l") && word + 1 < launch.argv.end() ? 1 : 0;
    }
    if (isolated && reads_stdin && word == launch.argv.end()) {
        throw std::runtime_error("cannot profile `lua -E` without a script: add `-` to read one "
                                 "from stdin, or `-i` for the prompt");
    }
    if (isolated) {
        launch.argv.insert(launch.argv.begin() + 1, {"-e", loader(modules) + mend_arg});
    }
}

/// Lua 5.3 has no dispatch table. An executable that is called just `lua` holds the version that
/// `-v` prints.
bool is_lua_5_3(const std::filesystem::path& interpreter) {
    std::ostringstream bytes;
    bytes << std::ifstream(interpreter).rdbuf();
    return interpreter.filename().string().starts_with("lua5.3") ||
           bytes.view().find("Lua 5.3.") != std::string_view::npos;
}

} // namespace

template <>
Launcher make_launcher<row_of("lua")>() {
    return {.language = languages[row_of("lua")],
            .interpreters = {"lua5.4", "lua5.3", "lua"},
            .prepare_environment = set_lua_init,
            .prepare_interpreter = add_loader_if_isolated,
            .needs_hook = is_lua_5_3,
            .vm_symbol = "lua_newstate"};
}

} // namespace opscope::cli
