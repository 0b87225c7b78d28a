#include "hosts/python/outside/codes.hpp"

#include "hosts/python/original_bytecode.hpp"

namespace opscope::python::outside {
namespace {

constexpr std::size_t most_bytes = std::size_t{256} << 20;

auto identity_of(const PyCodeObject& code) {
    return std::tuple(code.co_qualname, code.co_filename, code.co_linetable, code.co_consts,
                      code.co_firstlineno, units_in(&code));
}

} // namespace

const Unit* KnownCode::op_at(const Unit* pc) const {
    expect(holds(code.object(), units_in(&fields), pc));
    return code.op_around(pc);
}

PyCodeObject Codes::fields_at(const Memory& memory, const PyCodeObject* address) const {
    const PyCodeObject fields = memory.read(address);
    expect(fields.ob_base.ob_base.ob_type == code_type_ && fields.ob_base.ob_size > 0 &&
           static_cast<std::size_t>(fields._co_firsttraceable) <= units_in(&fields));
    return fields;
}

const KnownCode& Codes::at(const PyCodeObject* address) {
    if (const auto found = known_.find(address); found != known_.end()) {
        return found->second;
    }
    expect(bytes_ < 2 * most_bytes);
    const PyCodeObject fields = fields_at(memory_, address);
    const auto units = original_bytecode(
        memory_, address, memory_.read_array(bytecode_of(address), units_in(&fields)));
    expect(units.has_value());
    const std::string locations = bytes_of(memory_, fields.co_linetable);
    const std::string exception_table = bytes_of(memory_, fields.co_exceptiontable);
    const CodeParts parts{const_cast<PyCodeObject*>(address),        fields,    units->data(),
                          text_of(memory_, fields.co_name),          locations, exception_table,
                          [](std::size_t /*name*/) { return false; }};
    KnownCode made{fields, Code(parts), text_of(memory_, fields.co_qualname),
                   text_of(memory_, fields.co_filename)};
    bytes_ += sizeof made + units->size() * sizeof(Op) + made.name.size() + made.file.size();
    return known_.emplace(address, std::move(made)).first->second;
}

void Codes::verify(const Memory& memory, const PyCodeObject* address) {
    if (identity_of(at(address).fields) != identity_of(fields_at(memory, address))) {
        known_.erase(address);
        throw remote::Unreadable();
    }
}

void Codes::forget_if_many() {
    if (bytes_ > most_bytes) {
        known_.clear();
        bytes_ = 0;
    }
}

} // namespace opscope::python::outside
