// The obstacles that a test cannot set up: each is a setting of the whole machine.
#include "remote/refusal.hpp"

#include <doctest/doctest.h>

#include <cerrno>

namespace opscope::remote {
namespace {

bool says(const Obstacles& obstacles, std::string_view words) {
    return explain(obstacles).find(words) != std::string::npos;
}

constexpr Obstacles own_process{.error = EPERM, .own_user = 1000, .its_user = 1000};

TEST_CASE("ptrace_scope is named, with a remedy that works at that setting") {
    Obstacles obstacles = own_process;
    obstacles.ptrace_scope = 1;
    CHECK(says(obstacles, "sudo sysctl kernel.yama.ptrace_scope=0"));
    obstacles.ptrace_scope = 3;
    CHECK(says(obstacles, "until the next boot"));
    CHECK_FALSE(says(obstacles, "sudo"));
}

TEST_CASE("root in a container is told of the capability that it lacks") {
    CHECK(says({.error = EPERM, .ptrace_scope = 1}, "--cap-add SYS_PTRACE"));
}

TEST_CASE("a process that has changed its user needs root, whatever ptrace_scope is") {
    Obstacles obstacles = own_process;
    obstacles.is_dumpable = false;
    obstacles.ptrace_scope = 1;
    CHECK(says(obstacles, "changed its user"));
    CHECK_FALSE(says(obstacles, "ptrace_scope"));
}

TEST_CASE("with no obstacle in sight, the kernel's own answer is given") {
    CHECK(says(own_process, "Operation not permitted. A seccomp filter"));
}

} // namespace
} // namespace opscope::remote
