#include "hosts/parrot/names.hpp"

namespace opscope::parrot {

std::string text_of(Interp* interp, const STRING* string, Latin1 latin1) {
    if (string == nullptr || string == STRINGNULL || string->bufused == 0) {
        return {};
    }
    const STR_VTABLE* encoding = string->encoding;
    if (encoding->bytes_per_unit > 1 ||
        (encoding == Parrot_latin1_encoding_ptr && latin1 == Latin1::convert)) {
        string = Parrot_utf8_encoding_ptr->to_encoding(interp, string);
    }
    return {string->strstart, string->bufused};
}

std::string full_name(Interp* interp, const Sub& sub, Latin1 latin1) {
    std::string name = text_of(interp, sub.name, latin1);
    for (PMC* space = sub.namespace_stash; !is_null(space);) {
        if (space->vtable->base_type == enum_class_Proxy) { // To another thread's namespace.
            space = PARROT_PROXY(space)->target;
            continue;
        }
        if (PObj_is_object_TEST(space)) {
            break;
        }
        const Parrot_NameSpace_attributes& attributes = *PARROT_NAMESPACE(space);
        if (const std::string part = text_of(interp, attributes.name, latin1); !part.empty()) {
            name.insert(0, part + ";");
        }
        space = attributes.parent;
    }
    return name;
}

} // namespace opscope::parrot
