#include "reports/scope.hpp"

#include "lineinfo/languages.hpp"
#include "profile/transform/natives.hpp"
#include "reports/regex.hpp"
#include "reports/text.hpp"

#include <filesystem>

namespace opscope::reports {
namespace {

using profile::Function;
using profile::Profile;

/// A profile can hold runs of several languages, and pprof text does not name its own.
std::string in_any_language(std::string_view Language::*pattern) {
    std::string any;
    for (const Language& language : languages) {
        if (!(language.*pattern).empty()) {
            any.append(any.empty() ? "" : "|").append(language.*pattern);
        }
    }
    return any;
}

std::optional<std::size_t> end_of_library_folder(const std::string& path) {
    static const Regex folders(in_any_language(&Language::libraries));
    return folders.end_of_match(path);
}

std::string package_of_file(const std::string& path) {
    if (const auto start = end_of_library_folder(path)) {
        return path.substr(*start, path.find_first_of("/.>:", *start) - *start);
    }
    if (profile::is_generated_code(path)) {
        return "[generated code]";
    }
    const std::string folder = std::filesystem::path(path).parent_path();
    return folder.empty() ? "./" : folder + "/";
}

/// Empty if there is none.
std::string package_in_name(const Function& function) {
    const std::size_t end = function.name.rfind("::");
    return function.name.substr(0, end == std::string::npos ? 0 : end);
}

std::string package_of_native(const Function& native) {
    std::string package = package_in_name(native);
    if (const std::size_t end = native.name.find_first_of(".:<");
        package.empty() && end != std::string::npos) {
        package = native.name.substr(0, end);
    }
    return package.append(package.empty() ? "" : " ").append(profile::native_file);
}

} // namespace

std::vector<bool> library_functions(const Profile& profile) {
    std::vector<bool> of_files;
    for (const profile::File& file : profile.files) {
        of_files.push_back(end_of_library_folder(file.name).has_value());
    }
    std::vector<bool> of_functions;
    for (const Function& function : profile.functions) {
        of_functions.push_back(of_files[function.file]);
    }
    return of_functions;
}

std::vector<std::string> packages_of_functions(const Profile& profile) {
    // A file's top level has no package in its name, and goes with the file's first function.
    std::vector<const Function*> firsts(profile.files.size());
    for (const Function& function : profile.functions) {
        const Function*& first = firsts[function.file];
        if (!package_in_name(function).empty() &&
            (first == nullptr || function.line < first->line)) {
            first = &function;
        }
    }
    std::vector<std::string> packages;
    for (const Function& function : profile.functions) {
        const std::string& path = profile.files[function.file].name;
        std::string package = package_in_name(function);
        if (function.is_native) {
            package = package_of_native(function);
        } else if (package.empty()) {
            package = firsts[function.file] != nullptr ? package_in_name(*firsts[function.file])
                      : path.empty()                   ? function.name
                                                       : package_of_file(path);
        }
        packages.push_back(std::move(package));
    }
    return packages;
}

std::string numbered_name(const Function& function) {
    std::string name = printable(function.name);
    return function.twins_before == 0
               ? name
               : name.append(" #").append(std::to_string(function.twins_before + 1));
}

std::string marked_name(const Function& function) {
    std::string name = numbered_name(function);
    return function.is_native ? name.append(" ").append(profile::native_file) : name;
}

std::string telling_file(const Profile& profile, const Function& function) {
    static const Regex common_names(in_any_language(&Language::common_names));
    static const Regex common_files(in_any_language(&Language::common_files));
    if (!common_names.end_of_match(function.name)) {
        return {};
    }
    const std::string& name = profile.files[function.file].name;
    const std::filesystem::path path(name);
    if (profile::is_generated_code(name)) { // It is named by its origin.
        return name;
    }
    return common_files.end_of_match(name) ? path.parent_path().filename() / path.filename()
                                           : path.filename();
}

} // namespace opscope::reports
