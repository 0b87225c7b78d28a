// The entry point that all unit test programs share.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

int main(int argc, char** argv) {
    // The recorder reads these variables, and the user may have some set.
    std::vector<std::string> variables;
    for (char** variable = environ; *variable; ++variable) {
        variables.emplace_back(*variable);
    }
    for (const std::string& variable : variables) {
        if (variable.starts_with("OPSCOPE_") || variable.starts_with("PARROT_PROFILING_")) {
            unsetenv(variable.substr(0, variable.find('=')).c_str());
        }
    }
    return doctest::Context(argc, argv).run();
}
