// How `opscope run` loads the recorder into `lua`, and into the applications that embed Lua.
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
    return fmt::format(
        "do local f, e for _, v in ipairs{{_VERSION:sub(5), '5.4', '5.5', '5.3', '5.2', '5.1'}} do "
        "if not f then f, e = package.loadlib({} .. v .. '/opscope.so', "
        "'opscope_attach') end end "
        "if f then f() else io.stderr:write('opscope: ', e, '\\n') end end ",
        literal_of((modules / "").string()));
}

/// Lua reads only the versioned variable if that is set, so we set one only where the user has.
std::vector<std::string> names_of(const std::string& variable) {
    std::vector<std::string> names{variable};
    for (const char* version : {"_5_2", "_5_3", "_5_4", "_5_5"}) {
        if (std::getenv((variable + version).c_str()) != nullptr) {
            names.push_back(variable + version);
        }
    }
    return names;
}

void set_lua_init(Launch& launch, const std::filesystem::path& modules) {
    const std::string code = loader(modules);
    for (const std::string& name : names_of("LUA_INIT")) {
        const std::string own = launch.variable(name);
        if (!own.starts_with(code)) {
            launch.environment[name] =
                code + (own.starts_with('@') ? "dofile" + literal_of(own.substr(1)) : own);
        }
    }
}

/// `-E` ignores the variables, so the loader goes on the command line and takes itself off `arg`.
/// Lua 5.2 has no `arg` yet, so there it stays among the options.
void add_loader_if_isolated(Launch& launch, const std::filesystem::path& modules) {
    constexpr const char* mend_arg =
        "local arg, n = arg or {}, 0 while arg[n - 1] do n = n - 1 end "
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

/// LD_PRELOAD reaches a Lua that is linked dynamically, and LUA_CPATH lets a static one `require`
/// us. Neither has quoting. module.cpp takes our part off `package.cpath` again.
void reach_embedded_lua(Launch& launch, const std::filesystem::path& modules) {
    const std::string folder = modules / "any";
    if (folder.find_first_of(" :") == std::string::npos) {
        launch.extend("LD_PRELOAD", folder + "/opscope.so", ':');
    }
    for (const std::string& name : names_of("LUA_CPATH")) {
        const std::string own = std::getenv(name.c_str()) != nullptr ? launch.variable(name) : ";;";
        if (folder.find_first_of(";?") == std::string::npos &&
            own.find(folder) == std::string::npos) {
            launch.environment[name] =
                fmt::format("{}{}{}/?.so", own, own.ends_with(';') ? "" : ";", folder);
        }
    }
}

std::string bytes_of(const std::filesystem::path& file) {
    std::ostringstream bytes;
    bytes << std::ifstream(file).rdbuf();
    return std::move(bytes).str();
}

/// Such as `Lua 5.3`, if the executable holds a Lua; otherwise empty.
std::string lua_in(const std::filesystem::path& executable) {
    const std::string bytes = bytes_of(executable);
    for (const std::string_view label : {"$LuaVersion: ", "$Lua: "}) {
        if (const std::size_t at = bytes.find(label); at != std::string::npos) {
            return bytes.substr(at + label.size(), std::size("Lua 5.x") - 1);
        }
    }
    return {};
}

std::string advise_require(const std::filesystem::path& program) {
    const std::string lua = lua_in(program);
    return lua.empty()
               ? ""
               : fmt::format("{} has {} linked statically. Put this line at the top of its script: "
                             "require(\"opscope\").start()",
                             program.string(), lua);
}

/// Before 5.4 there is no dispatch table. An executable that is called just `lua` holds the version
/// that `-v` prints.
bool is_before_5_4(const std::filesystem::path& interpreter) {
    const std::string bytes = bytes_of(interpreter);
    return std::ranges::any_of(std::array{"5.1", "5.2", "5.3"}, [&](const std::string& version) {
        return interpreter.filename().string().starts_with("lua" + version) ||
               bytes.find("Lua " + version + '.') != std::string::npos;
    });
}

} // namespace

template <>
Launcher make_launcher<row_of("lua")>() {
    return {.language = languages[row_of("lua")],
            .interpreters = {"lua5.4", "lua5.3", "lua", "lua5.5", "lua5.2", "lua5.1"},
            .prepare_environment = set_lua_init,
            .prepare_interpreter = add_loader_if_isolated,
            .prepare_application = reach_embedded_lua,
            .advice_for_application = advise_require,
            .needs_hook = is_before_5_4,
            .vm_symbol = "lua_newstate"};
}

} // namespace opscope::cli
