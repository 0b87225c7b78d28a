/* An application that has no Lua. It loads the plug-ins that it is given, each privately, and runs
 * them in turn, twice. */
#include <dlfcn.h>

int main(int count, char** words) {
    for (int round = 0; round < 2; ++round) {
        for (int i = 1; i < count; ++i) {
            ((void (*)(void))dlsym(dlopen(words[i], RTLD_NOW | RTLD_LOCAL), "run"))();
        }
    }
    return 0;
}
