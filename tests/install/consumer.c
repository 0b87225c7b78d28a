/* The least that a C program does with the library: records seven ops, with argv[1] as options. */
#include <opscope/opscope.h>

#include <stdio.h>

static void describe(void* vm, const void* pc, opscope_site* site) {
    (void)vm;
    (void)pc;
    opscope_locate(site, 0, 1, "nop", 0);
}

int main(int argc, char** argv) {
    static const char code = 0;
    char error[256];
    opscope_session* session = opscope_open("c", argc > 1 ? argv[1] : NULL, error, sizeof error);
    if (!session) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    opscope_thread* thread = opscope_thread_open(session, "main", describe, NULL);
    const size_t level = opscope_runloop_begin(thread, error);
    opscope_enter(thread, 0, 1, opscope_define(thread, "start", "consumer.c", 1));
    for (int i = 0; i < 7; ++i) {
        opscope_step(thread, &code);
    }
    opscope_runloop_end(thread, level);
    opscope_thread_close(thread);
    return opscope_close(session);
}
