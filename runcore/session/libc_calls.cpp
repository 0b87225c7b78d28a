#include "runcore/session/libc_calls.hpp"

#include "emitters/io/descriptor.hpp"
#include "runcore/session/process_hooks.hpp"
#include "runcore/session/rebind.hpp"
#include "runcore/session/signal_gate.hpp"

#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdarg>

namespace opscope {
namespace {

using container::Ending;

/// Kept as data, since a plain call would go through our table, which a second host's module
/// in the same process may have rebound.
template <auto Function>
volatile constinit auto original = Function;

[[noreturn]] void on_exit_call(int status) {
    ProcessHooks::before_end(Ending::exit);
    original<_exit>(status);
    __builtin_unreachable();
}

template <auto Exec, class... Arguments>
int on_exec(Arguments... arguments) {
    ProcessHooks::before_end(Ending::exec);
    const int result = original<Exec>(arguments...);
    ProcessHooks::after_failed_exec();
    return result;
}

/// A search along PATH tries many files that are not there, and none of those ends anything.
template <auto Exec, class... Arguments>
int on_exec_of_path(const char* path, Arguments... arguments) {
    return faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0 ? on_exec<Exec>(path, arguments...)
                                                            : original<Exec>(path, arguments...);
}

using Words = char* const*;

/// `execl` and `execlp` take one by one the words that `Exec` takes as an array.
template <auto Exec>
int on_exec_of_list(const char* file, char* first, ...) { // NOLINT(cert-dcl50-cpp): as in C.
    std::va_list rest;
    std::size_t count = 1;
    va_start(rest, first);
    for (const char* word = first; word; word = va_arg(rest, char*)) {
        ++count;
    }
    va_end(rest);
    // A child of `vfork` must not use the heap.
    auto* words = static_cast<char**>(alloca(count * sizeof first));
    va_start(rest, first);
    for (std::size_t i = 0; i < count; ++i) {
        words[i] = i == 0 ? first : va_arg(rest, char*);
    }
    va_end(rest);
    return on_exec<Exec>(file, words);
}

int on_kill(pid_t pid, int signal) {
    const int result = original<kill>(pid, signal);
    if (result == 0 && signal == SIGTERM && pid > 0 && pid != getpid()) {
        ProcessHooks::after_terminating(pid);
    }
    return result;
}

template <auto Call, class... Arguments>
auto without_own_threads(Arguments... arguments) {
    const HoldSignals hold;
    ProcessHooks::suspend_own_threads();
    const auto result = original<Call>(arguments...);
    ProcessHooks::resume_own_threads();
    return result;
}

long on_syscall(long number, long a, long b, long c, long d, long e, long f) {
    return number == SYS_unshare || number == SYS_setns
               ? without_own_threads<syscall>(number, a, b)
               : original<syscall>(number, a, b, c, d, e, f);
}

} // namespace

// Every interpreter calls `dlsym` on a module that it has loaded, so that is when we rebind the
// module. What `dlsym` finds depends on who calls it, so the stand-in must jump to it and not call
// it, which only assembly can promise.
#if defined(__x86_64__)
extern "C" {
[[gnu::used]] void* (*volatile opscope_original_dlsym)(void*, const char*) = dlsym;
void* opscope_dlsym_stand_in(void* handle, const char* name);
[[gnu::used]] void* opscope_before_dlsym(void* handle, const char* name);
}
asm(R"(
    .pushsection .text
    .globl opscope_dlsym_stand_in
    .hidden opscope_dlsym_stand_in
opscope_dlsym_stand_in:
    endbr64
    push %rdi
    push %rsi
    push %rsi    # This one only aligns the stack.
    call opscope_before_dlsym
    pop %rsi
    pop %rsi
    pop %rdi
    test %rax, %rax
    jnz 1f
    jmp *opscope_original_dlsym(%rip)
1:  ret
    .popsection
)");
#endif

namespace {

template <auto Function, class Replacement>
Rebinding stand_in(std::string_view name, Replacement* replacement) {
    return {name, reinterpret_cast<void*>(original<Function>),
            reinterpret_cast<void*>(replacement)};
}

std::span<const Rebinding> stand_ins() {
    static const std::array table{
        stand_in<_exit>("_exit", on_exit_call),
        stand_in<_Exit>("_Exit", on_exit_call),
        stand_in<execv>("execv", on_exec_of_path<execv, Words>),
        stand_in<execve>("execve", on_exec_of_path<execve, Words, Words>),
        stand_in<execvp>("execvp", on_exec<execvp, const char*, Words>),
        stand_in<execvpe>("execvpe", on_exec<execvpe, const char*, Words, Words>),
        stand_in<fexecve>("fexecve", on_exec<fexecve, int, Words, Words>),
        stand_in<execl>("execl", on_exec_of_list<execv>),
        stand_in<execlp>("execlp", on_exec_of_list<execvp>),
        stand_in<kill>("kill", on_kill),
        stand_in<unshare>("unshare", without_own_threads<unshare, int>),
        stand_in<setns>("setns", without_own_threads<setns, int, int>),
        stand_in<syscall>("syscall", on_syscall),
    };
    return table;
}

} // namespace

#if defined(__x86_64__)
/// Gives a foreign function interface, such as Python's ctypes, the stand-ins too. Null leaves the
/// answer to `dlsym`.
void* opscope_before_dlsym(void* handle, const char* name) {
    watch_libc_calls();
    const auto found = std::ranges::find(stand_ins(), std::string_view(name), &Rebinding::name);
    const bool is_replaced = found != stand_ins().end() && handle != RTLD_NEXT &&
                             opscope_original_dlsym(handle, name) == found->original;
    return is_replaced ? found->replacement : nullptr;
}
#endif

void watch_libc_calls() {
    const HoldSignals hold;
    const KeepErrno keep;
    static Rebinder calls;
    calls.rebind_loaded_code(stand_ins());
#if defined(__x86_64__)
    static Rebinder look_ups;
    look_ups.rebind_loaded_code(std::array{stand_in<dlsym>("dlsym", opscope_dlsym_stand_in)});
#endif
}

} // namespace opscope
