/* A Lua function that forks. It returns true in the child, and false once the child has ended. */
#include <lua.h>
#include <sys/wait.h>
#include <unistd.h>

int fork_and_wait(lua_State* state) {
    const pid_t child = fork();
    if (child > 0) {
        waitpid(child, NULL, 0);
    }
    lua_pushboolean(state, child == 0);
    return 1;
}
