// What a forked child's profile takes over from its parent's.
#include "tests/runcore/scripted_vm.hpp"

#include <doctest/doctest.h>
#include <sys/wait.h>

#include <algorithm>

namespace {

std::string warnings_of(opscope::profile::Profile profile) {
    std::ranges::sort(profile.warnings);
    std::string all;
    for (const std::string& warning : profile.warnings) {
        all += warning + ";";
    }
    return all;
}

void run_an_op(ScriptedVm& vm) {
    vm.recorder.poll();
    const std::size_t level = vm.begin(0);
    vm.enter("main");
    vm.op(1, 10);
    vm.recorder.end_level(level);
}

} // namespace

TEST_CASE("a child's profile has its parent's warnings, and those from before its first op") {
    for (const std::string format : timed_formats) {
        CAPTURE(format);
        ScriptedVm vm(format);
        run_an_op(vm);
        vm.session.warn("before the fork");
        const pid_t child = fork();
        if (child == 0) {
            vm.session.warn("before the child's first op");
            run_an_op(vm);
            vm.session.warn("after it");
            _exit(vm.session.finish() ? 0 : 1);
        }
        int status = -1;
        waitpid(child, &status, 0);
        REQUIRE(status == 0);

        const std::string path = vm.file.path + "." + std::to_string(child);
        CHECK(warnings_of(opscope::profile::read({&path, 1})) ==
              "after it;before the child's first op;before the fork;");
        CHECK(warnings_of(vm.finish()) == "before the fork;");
        unlink(path.c_str());
    }
}
