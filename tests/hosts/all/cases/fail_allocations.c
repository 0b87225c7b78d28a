/* Preloaded, it lets a host module allocate $ALLOWED_ALLOCATIONS times, and then never again. The
 * interpreter's own allocations always succeed. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

void* __libc_malloc(size_t size);
void* __libc_memalign(size_t alignment, size_t size);

static int must_fail(void* caller) {
    static atomic_long made;
    struct dl_find_object object;
    if (_dl_find_object(caller, &object) != 0 || !strstr(object.dlfo_link_map->l_name, "/hosts/") ||
        made++ < atol(getenv("ALLOWED_ALLOCATIONS"))) {
        return 0;
    }
    errno = ENOMEM;
    return 1;
}

void* malloc(size_t size) {
    return must_fail(__builtin_return_address(0)) ? NULL : __libc_malloc(size);
}

void* aligned_alloc(size_t alignment, size_t size) {
    return must_fail(__builtin_return_address(0)) ? NULL : __libc_memalign(alignment, size);
}
