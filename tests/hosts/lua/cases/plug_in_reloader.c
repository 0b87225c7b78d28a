/* An application that has no Lua. It runs a plug-in, unloads it, and runs it again, with the
 * plug-in's Lua at another address. */
#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int count, char** words) {
    for (int round = 0; round < 2; ++round) {
        void* plug_in = dlopen(words[count - 1], RTLD_NOW | RTLD_LOCAL);
        ((void (*)(void))dlsym(plug_in, "run"))();
        const uintptr_t in_lua = (uintptr_t)dlsym(plug_in, "luaL_openlibs");
        dlclose(plug_in);
        const uintptr_t page = (uintptr_t)getpagesize();
        mmap((void*)(in_lua - in_lua % page), page, PROT_NONE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    }
    return 0;
}
