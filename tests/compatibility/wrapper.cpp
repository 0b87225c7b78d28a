// A VM under the C++ wrapper of release 0.1.0. Its op `call` starts a nested runloop.
#include <opscope/runloop.hpp>

#include <array>
#include <string_view>

namespace {

using Op = const std::string_view;
constexpr std::array<std::string_view, 5> code{"call", "call", "return", "add", "return"};

struct Vm {
    Op* dispatch(Op* op) {
        if (*op == "call") {
            call("inner", &code[3]);
        }
        return *op == "return" ? nullptr : op + 1;
    }

    void describe(Op* op, opscope_site* site) {
        const auto offset = static_cast<uint32_t>(op - code.data());
        opscope_locate(site, offset, offset + 1, op->data(), *op == "call");
    }

    void sync() {
        if (called) {
            opscope_enter(thread, depth - 1, depth, called);
            called = nullptr;
        }
    }

    void call(const char* name, Op* start) {
        called = opscope_define(thread, name, "a.vm", 1);
        ++depth;
        opscope::runloop(thread, *this, start);
        --depth;
    }

    opscope_thread* thread = nullptr;
    opscope_function* called = nullptr;
    uintptr_t depth = 0;
};

} // namespace

int main(int /*argc*/, char** argv) {
    opscope_session* session = opscope_open("vm", argv[1], nullptr, 0);
    Vm vm;
    vm.thread = opscope::open_thread<Op>(session, "main", vm);
    vm.call("outer", code.data());
    opscope_thread_close(vm.thread);
    return opscope_close(session);
}
