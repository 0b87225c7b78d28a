// Names a callee in another process, as ../natives.hpp does within one.
#pragma once

#include "hosts/python/outside/objects.hpp"

#include <map>

namespace opscope::python::outside {

class NativeNames {
public:
    /// Reads what may be gone once the call has returned, so that `memory` keeps a copy of it.
    static void read_ahead(const Memory& memory, const PyObject* callee);

    /// Empty if it is Python code, or cannot be read.
    std::string name_of(const Memory& memory, const PyObject* callee);

private:
    std::string name_of_builtin(const Memory& memory, const PyCFunctionObject& function);

    /// By definition and owner. To find the type that defines a method takes many reads.
    std::map<std::pair<const void*, const void*>, std::string> builtins_;
};

} // namespace opscope::python::outside
