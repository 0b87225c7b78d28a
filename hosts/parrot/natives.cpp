// Which PMC an op invokes cannot be known beforehand, since finding a method may run the program's
// code. So we stand in for `invoke` in the vtables of the two classes that hold C functions.
#include "hosts/parrot/natives.hpp"

#include <dlfcn.h>

#include "hosts/parrot/names.hpp"

namespace opscope::parrot {
namespace {

thread_local Recorder* threads_recorder = nullptr;

/// The C function. Parrot does not install these classes' headers: it is their fourth attribute in
/// an NCI, and their second in a method.
const void* function_in(PMC* callee) {
    const auto* attributes = static_cast<const void* const*>(PMC_data(callee));
    return attributes[callee->vtable->base_type == enum_class_NCI ? 3 : 1];
}

/// A method lies in the namespace of the class that defines it. Empty if it is in none.
std::string name_of_method(Interp* interp, const void* function) {
    for (int type = enum_class_default + 1; type < interp->n_vtable_max; ++type) {
        const VTABLE* vtable = interp->vtables[type];
        PMC* space = vtable ? vtable->_namespace : nullptr;
        if (is_null(space) || space->vtable->base_type != enum_class_NameSpace) {
            continue;
        }
        const auto* entries = static_cast<const Hash*>(VTABLE_get_pointer(interp, space));
        parrot_hash_iterate(
            entries, auto* entry = static_cast<PMC*>(_bucket->value);
            if (entry->vtable->base_type == enum_class_NativePCCMethod &&
                function_in(entry) == function) {
                return text_of(interp, vtable->whoami) + "." +
                       text_of(interp, static_cast<STRING*>(_bucket->key));
            });
    }
    return {};
}

/// A function that the C library chooses as it is loaded, such as `strlen`, has no symbol.
std::string name_of(Interp* interp, PMC* callee) {
    const void* function = function_in(callee);
    if (std::string method = name_of_method(interp, function); !method.empty()) {
        return method;
    }
    Dl_info symbol{};
    if (dladdr(function, &symbol) != 0 && symbol.dli_saddr == function) {
        return symbol.dli_sname;
    }
    const std::string_view library = symbol.dli_fname ? symbol.dli_fname : "";
    return "<C function at " + std::string(library.substr(library.rfind('/') + 1)) + "+" +
           std::to_string(word(function) - word(symbol.dli_fbase)) + ">";
}

template <int Class>
struct StandIn {
    static inline std::atomic<invoke_method_t> parrots_own{nullptr};

    static opcode_t* invoke(Interp* interp, PMC* callee, void* next) {
        // C code that calls a method passes no op to go on with.
        if (Recorder* recorder = threads_recorder;
            recorder && next && recorder->plan().names_natives() && function_in(callee)) {
            const KeepErrno keep;
            recorder->guard([&] {
                recorder->call_native(word(function_in(callee)),
                                      [&] { return name_of(interp, callee); });
            });
        }
        return parrots_own.load()(interp, callee, next);
    }

    static void install(Interp* interp) {
        VTABLE* const vtable = interp->vtables[Class];
        if (vtable->invoke != invoke) {
            parrots_own = std::exchange(vtable->invoke, invoke);
        }
    }
};

} // namespace

void follow_natives(Interp* interp, Recorder& recorder) {
    threads_recorder = &recorder;
    if (recorder.session().plan().names_natives()) {
        StandIn<enum_class_NCI>::install(interp);
        StandIn<enum_class_NativePCCMethod>::install(interp);
    }
}

} // namespace opscope::parrot
