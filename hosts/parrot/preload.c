// Preloaded into every process of a run, so it needs only libc and does nothing until Parrot picks
// a runcore. Then it loads the recorder, which is next to it.
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const char runcore_file[] = "runcore.so";

static void (*install)(void* interp);

static void give_up(const char* cause) {
    fprintf(stderr, "opscope: %s. The program goes on, unprofiled.\n", cause);
}

static void load_runcore(void) {
    if (!dlopen(LIBPARROT, RTLD_LAZY | RTLD_NOLOAD)) {
        give_up("this Parrot is not the one that opscope was built for, which has " LIBPARROT);
        return;
    }
    Dl_info self;
    dladdr(runcore_file, &self);
    const char* slash = strrchr(self.dli_fname, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - self.dli_fname) : 0,
             self.dli_fname, runcore_file);
    void* module = dlopen(path, RTLD_NOW);
    if (!module || !(*(void**)& install = dlsym(module, "opscope_parrot_install"))) {
        give_up(dlerror());
    }
}

/// A libparrot that a plug-in brought in is not in the global scope, but it is what called us.
static void* original(const char* name, const void* caller) {
    void* found = dlsym(RTLD_NEXT, name);
    Dl_info library;
    if (!found && dladdr(caller, &library)) {
        found = dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), name);
    }
    return found;
}

/// Every interpreter calls this as it is made: a thread's too, and a pbc_to_exe program's.
__attribute__((visibility("default"))) void Parrot_runcore_switch(void* interp, void* name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const int saved_errno = errno;
    void (*parrots_own)(void*, void*);
    *(void**)&parrots_own = original(__func__, __builtin_return_address(0));
    parrots_own(interp, name);
    pthread_once(&once, load_runcore);
    if (install) {
        install(interp);
    }
    errno = saved_errno;
}
