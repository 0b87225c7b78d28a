// Where the main interpreter keeps what `Collector` reads, if it is laid out as its headers say.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

struct CollectorFields {
    const int* is_enabled;
    const int* is_collecting;
    const void* const* last_holder_of_gil; ///< A thread state.
};

struct CollectorFields collector_fields(void); // NOLINT(modernize-redundant-void-arg): it is C.

#ifdef __cplusplus
}
#endif
