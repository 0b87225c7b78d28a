// The code objects of a CPython in another process, each decoded once.
#pragma once

#include "hosts/python/code.hpp"
#include "hosts/python/outside/objects.hpp"

#include <unordered_map>

namespace opscope::python::outside {

struct KnownCode {
    PyCodeObject fields;
    Code code;
    std::string name;
    std::string file;

    /// The op that a frame's pc stands for. Throws `remote::Unreadable` if it is of other code.
    const Unit* op_at(const Unit* pc) const;
    /// The frame that checks what `__init__` returned never starts.
    bool is_shim() const { return code.start() >= code.end(); }
};

class Codes {
public:
    /// `code_type` is the address of `PyCode_Type`.
    Codes(const Memory& memory, const void* code_type) : memory_(memory), code_type_(code_type) {}

    /// The code that was last known to be at this address. Throws `remote::Unreadable`.
    const KnownCode& at(const PyCodeObject* address);

    /// Forgets the code and throws `remote::Unreadable` if other code has taken its address.
    void verify(const Memory& memory, const PyCodeObject* address);

    /// Keeps our memory bounded while a program makes code without end.
    void forget_if_many();

private:
    PyCodeObject fields_at(const Memory& memory, const PyCodeObject* address) const;

    const Memory& memory_;
    const void* code_type_;
    std::unordered_map<const PyCodeObject*, KnownCode> known_;
    std::size_t bytes_ = 0;
};

} // namespace opscope::python::outside
