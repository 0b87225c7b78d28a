#include "hosts/python/vm.hpp"

#include <sys/uio.h>
#include <unistd.h>

namespace opscope::python {

bool layout_fits() {
    PyFrameObject* object = PyEval_GetFrame();
    if (object == nullptr) {
        return true;
    }
    PyCodeObject* code = PyFrame_GetCode(object);
    const Owned owner(reinterpret_cast<PyObject*>(code));
    const Frame* frame = current_frame(PyThreadState_Get());
    return frame != nullptr && code_of(*frame) == code && frame->frame_obj == object &&
           pc_of(*frame) == bytecode_of(code) + PyFrame_GetLasti(object) / sizeof(Unit);
}

bool copy_through_kernel(void* to, const void* from, std::size_t size) {
    const iovec local{to, size};
    const iovec remote{const_cast<void*>(from), size}; // NOLINT(*-const-cast): it is only read.
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size);
}

const Frame* outermost(const Frame* frame) {
    const Frame* found = nullptr;
    for (; frame != nullptr; frame = frame->previous) {
        found = is_shim(*frame) ? found : frame;
    }
    return found;
}

} // namespace opscope::python
