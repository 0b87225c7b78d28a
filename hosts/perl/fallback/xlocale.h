// A Perl that was built with an old glibc, as conda-forge's is, asks for this. A newer glibc has
// its contents in <locale.h>.
#include <locale.h> // NOLINT(modernize-deprecated-headers): it stands in for a header of C.
