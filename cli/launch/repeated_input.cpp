#include "cli/launch/repeated_input.hpp"

#include "cli/command.hpp"
#include "emitters/io/descriptor.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>

#include <array>
#include <csignal>
#include <filesystem>

namespace opscope::cli {
namespace {

OwnedFd temporary_file() {
    std::string name = std::filesystem::temp_directory_path() / "opscope.XXXXXX";
    OwnedFd file(checked(mkostemp(name.data(), O_CLOEXEC), "cannot keep a copy of stdin"));
    unlink(name.c_str());
    return file;
}

/// The copy is written first, so it holds at least what the program has read.
[[noreturn]] void copy_input(int copy, int program) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, nullptr); // The program may well outlive a Ctrl-C.
    std::array<char, 65536> block{};
    bool copying = true;
    pollfd input{STDIN_FILENO, POLLIN, 0};
    for (ssize_t size = 0;
         poll(&input, 1, -1) > 0 && (size = read(STDIN_FILENO, block.data(), block.size())) > 0;) {
        const std::string_view bytes(block.data(), static_cast<std::size_t>(size));
        if (const int error = copying ? write_all(copy, bytes) : 0; error != 0) {
            copying = false;
            warn("cannot keep a copy of stdin, so the second run gets only part of it: " +
                 std::generic_category().message(error));
        }
        if (write_all(program, bytes) != 0) {
            break;
        }
    }
    _exit(0);
}

} // namespace

RepeatedInput::RepeatedInput() : start_(lseek(STDIN_FILENO, 0, SEEK_CUR)) {
    if (start_ >= 0 || isatty(STDIN_FILENO) != 0) {
        return;
    }
    copy_ = temporary_file();
    std::array<int, 2> ends{};
    checked(pipe2(ends.data(), O_CLOEXEC), "cannot keep a copy of stdin");
    pipe_ = OwnedFd(ends[0]);
    const OwnedFd to_program(ends[1]);
    copier_.pid = checked(fork(), "cannot keep a copy of stdin");
    if (copier_.pid == 0) {
        pipe_.reset();
        copy_input(copy_.get(), to_program.get());
    }
}

int RepeatedInput::second() {
    copier_.stop();
    if (copy_) {
        lseek(copy_.get(), 0, SEEK_SET);
        return copy_.get();
    }
    if (start_ >= 0) {
        lseek(STDIN_FILENO, start_, SEEK_SET);
    }
    return STDIN_FILENO;
}

} // namespace opscope::cli
