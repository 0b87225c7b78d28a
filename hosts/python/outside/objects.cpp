#include "hosts/python/outside/objects.hpp"

#include "hosts/python/outside/offsets.h"
#include "hosts/python/text.hpp"

namespace opscope::python::outside {
namespace {

/// In the order of the keys that the instances of its class share.
const PyObject* const* values_of(const Memory& memory, [[maybe_unused]] const PyTypeObject* type,
                                 const PyObject* object) {
#if PY_MINOR_VERSION >= 13
    // They follow the object, after four bytes of which the last says whether they are in use.
    const auto* inside = at_offset<std::uint8_t>(object, memory.read(&type->tp_basicsize));
    const bool has_them = (memory.read(&type->tp_flags) & Py_TPFLAGS_INLINE_VALUES) != 0 &&
                          memory.read(inside + 3) != 0;
    return has_them ? at_offset<const PyObject*>(inside, sizeof(void*)) : nullptr;
#elif PY_MINOR_VERSION == 12
    const std::uintptr_t tagged =
        memory.read(as<std::uintptr_t>(object) - 3); // It is even if it is a dictionary.
    return tagged % 2 == 1 ? at_offset<const PyObject*>(nullptr, tagged + 1) : nullptr;
#else
    return memory.read(as<const PyObject* const*>(object) - 4);
#endif
}

} // namespace

std::string text_of(const Memory& memory, const PyObject* string) {
    expect(is_a(memory, string, Py_TPFLAGS_UNICODE_SUBCLASS));
    const PyASCIIObject head = memory.read(as<PyASCIIObject>(string));
    const std::size_t width = head.state.kind;
    expect(width == 1 || width == 2 || width == 4);
    const char* letters =
        head.state.compact == 0
            ? as<char>(memory.read(&as<PyUnicodeObject>(string)->data.any))
            : at_offset<char>(string,
                              head.state.ascii != 0 ? sizeof head : sizeof(PyCompactUnicodeObject));
    const std::size_t length = std::min<std::size_t>(head.length, remote::longest_text);
    return utf8_of(memory.read_text(letters, length * width, length * width), width);
}

std::string bytes_of(const Memory& memory, const PyObject* bytes) {
    const std::size_t size = memory.read(&as<PyVarObject>(bytes)->ob_size);
    expect(is_a(memory, bytes, Py_TPFLAGS_BYTES_SUBCLASS) && size <= remote::largest_array);
    return memory.read_text(at_offset<char>(bytes, offsetof(PyBytesObject, ob_sval)), size, size);
}

const PyObject* attribute_of(const Memory& memory, const PyObject* object, std::string_view name) {
    constexpr std::size_t most_shared_keys = 30;
    const PyTypeObject* type = type_of(memory, object);
    if ((memory.read(&type->tp_flags) & Py_TPFLAGS_MANAGED_DICT) == 0) {
        return nullptr;
    }
    const void* keys = memory.read(&as<PyHeapTypeObject>(type)->ht_cached_keys);
    const auto count = memory.read(at_offset<std::size_t>(keys, python_offsets.key_count));
    const auto log_size = memory.read(at_offset<std::uint8_t>(keys, python_offsets.log_index_size));
    expect(count <= most_shared_keys && log_size < 16);
    const auto* entries =
        at_offset<std::array<const PyObject*, 2>>(keys, python_offsets.index + (1U << log_size));
    for (std::size_t i = 0; i < count; ++i) {
        if (text_of(memory, memory.read(entries + i).front()) == name) {
            const auto* values = values_of(memory, type, object);
            return values ? memory.read(values + i) : nullptr;
        }
    }
    return nullptr;
}

} // namespace opscope::python::outside
