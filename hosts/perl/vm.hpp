// Perl's headers. Include this last: they define macros with everyday names.
#pragma once

#define PERL_NO_GET_CONTEXT
#define NO_XSLOCKS

#include <EXTERN.h>
#include <perl.h>

#include <XSUB.h>

#undef warn

#if PERL_VERSION < 32
#error "The Perl host needs Perl 5.32 or later."
#endif

#ifndef CxEVALBLOCK
#define CxEVALBLOCK CxTRYBLOCK // Its name before `try` took that one.
#endif

namespace opscope::perl {

#ifndef MULTIPLICITY
/// Without threads, Perl keeps its state in globals and passes no interpreter around. Where we
/// would have one, this stands for it.
inline PerlInterpreter only_interpreter{};
inline constexpr PerlInterpreter* my_perl = &only_interpreter;
#endif

/// Ops lie side by side, and take about 2^6 bytes each.
inline constexpr int op_grain = 6;

/// A base for classes that use Perl's macros, which look for a variable of this name.
struct Interpreter {
    PerlInterpreter* my_perl;
};

/// The memory of the thread that is reading. Another memory's `read` is given an object's address
/// in the Perl that it reads, and returns a copy of the object, or throws.
struct OwnMemory {
    template <class T>
    [[gnu::always_inline]] static const T& read(const T* address) {
        return *address;
    }
};

} // namespace opscope::perl
