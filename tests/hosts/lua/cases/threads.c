/* An application with four states, which all run at once and change threads in every round. The
 * script gets its state's number, and defines `work`. The sums of what that returns are printed. */
#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>

enum { states = 4, rounds = 20 };

static lua_State* state_of[states];
static lua_Integer sums[states];
static pthread_barrier_t barrier;

static void* run(void* first) {
    for (size_t round = 0; round < rounds; ++round) {
        const size_t number = ((size_t)first + round) % states;
        lua_State* state = state_of[number];
        lua_getglobal(state, "work");
        lua_call(state, 0, 1);
        sums[number] += lua_tointeger(state, -1);
        lua_pop(state, 1);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

int main(int count, char** words) {
    pthread_t threads[states];
    pthread_barrier_init(&barrier, NULL, states);
    for (size_t number = 0; number < states; ++number) {
        lua_State* state = state_of[number] = luaL_newstate();
        luaL_openlibs(state);
        luaL_loadfile(state, words[count - 1]);
        lua_pushinteger(state, (lua_Integer)number);
        lua_call(state, 1, 0);
    }
    for (size_t number = 0; number < states; ++number) {
        pthread_create(&threads[number], NULL, run, (void*)number);
    }
    for (size_t number = 0; number < states; ++number) {
        pthread_join(threads[number], NULL);
    }
    for (size_t number = 0; number < states; ++number) {
        printf("%lld\n", (long long)sums[number]);
        lua_close(state_of[number]);
    }
    return 0;
}
