/* Loads the recorder into a Python that ignores PYTHONPATH or skips `site`: -E, -I and -S. It is
 * preloaded, fits any version, and does nothing in a program that is not Python. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef int (*audit_hook)(const char* event, void* arguments, void* data);

__attribute__((weak)) int PySys_AddAuditHook(audit_hook hook, void* data);
__attribute__((weak)) void* Py_BuildValue(const char* format, ...);
__attribute__((weak)) void* PyUnicode_DecodeFSDefault(const char* text);
__attribute__((weak)) void* PyRun_StringFlags(const char* text, int start, void* globals,
                                              void* locals, void* flags);
__attribute__((weak)) void PyErr_Print(void);

static char own_path[PATH_MAX];

/* Hooks that are added during an event are called for it too, so the module sees this one. */
static int boot(const char* event, void* arguments, void* data) {
    static int done;
    (void)arguments;
    (void)data;
    if (done || strncmp(event, "cpython.run_", strlen("cpython.run_")) != 0) {
        return 0;
    }
    done = 1;
    const int file_input = 257;
    void* globals = Py_BuildValue("{sssN}", "__name__", "opscope.preload", "library",
                                  PyUnicode_DecodeFSDefault(own_path));
    const char* script = "__file__ = library.rpartition('/')[0] + '/sitecustomize.py'\n"
                         "with open(__file__, 'rb') as file:\n"
                         "    exec(compile(file.read(), __file__, 'exec'))\n";
    if (!globals || !PyRun_StringFlags(script, file_input, globals, globals, NULL)) {
        PyErr_Print();
    }
    return 0;
}

/* So that the program's children do not load this too. */
static void leave_environment(const char* name) {
    const char* list = getenv("LD_PRELOAD");
    const char* own = list ? strstr(list, name) : NULL;
    if (!own) {
        return;
    }
    const char* after = own + strlen(name);
    int before = (int)(own - list);
    if (*after) {
        ++after;
    } else if (before > 0) {
        --before;
    }
    char* rest = NULL;
    if (before == 0 && !*after) {
        unsetenv("LD_PRELOAD");
    } else if (asprintf(&rest, "%.*s%s", before, list, after) >= 0) {
        setenv("LD_PRELOAD", rest, 1);
        free(rest);
    }
}

/* LD_PRELOAD is split at spaces and colons, so a folder that has one is passed to us open, and
 * named by its descriptor. The program must not find that open. */
static void close_folder(const char* name) {
    const char prefix[] = "/proc/self/fd/";
    if (strncmp(name, prefix, strlen(prefix)) == 0) {
        close((int)strtol(name + strlen(prefix), NULL, 10));
    }
}

__attribute__((constructor)) static void install(void) {
    Dl_info library;
    if (PySys_AddAuditHook && dladdr(own_path, &library) && realpath(library.dli_fname, own_path)) {
        leave_environment(library.dli_fname);
        close_folder(library.dli_fname);
        PySys_AddAuditHook(boot, NULL);
    }
}
