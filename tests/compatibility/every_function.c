/* Calls each function of the C API of release 0.1.0, with argv[1] as options. */
#include <opscope/opscope.h>

#include <stdio.h>
#include <string.h>

struct op {
    const char* name;
    uint32_t line;
};

static struct op code[] = {{"unseen", 1}, {"slow", 2}, {"wait", 3}, {"inner", 4}};

static void describe(void* vm, const void* pc, opscope_site* site) {
    const struct op* op = pc;
    opscope_locate(site, (uint32_t)(op - (struct op*)vm), op->line, op->name, 0);
    opscope_annotate(site, "file", "a.high");
}

static void run(opscope_thread* thread, const struct op* op) {
    const size_t level = opscope_runloop_begin(thread, &thread);
    opscope_enter(thread, 0, 1, opscope_define(thread, "top", "a.vm", 1));
    opscope_step(thread, op);
    if (op == &code[1]) {
        opscope_escape(thread);
    } else if (op == &code[2]) {
        opscope_block(thread);
        opscope_unblock(thread);
    }
    opscope_step_done(thread, level);
    opscope_resume(thread, 1, 2, opscope_define(thread, "fiber", "a.vm", 4));
    opscope_step(thread, &code[3]);
    opscope_step_done(thread, level);
    opscope_unwind(thread, 0);
    opscope_runloop_end(thread, level);
}

static void run_wait(void* thread) {
    run(thread, &code[2]);
}

int main(int argc, char** argv) {
    const char* text = "first line\nsecond line\nthird line\nfourth line\n";
    char error[256];
    opscope_session* session = opscope_open("vm", argc > 1 ? argv[1] : NULL, error, sizeof error);
    if (!session) {
        fprintf(stderr, "%s\n", error);
        return 1;
    }
    opscope_source(session, "a.vm", text, strlen(text));
    opscope_thread* thread = opscope_thread_open(session, "worker", describe, code);

    run(thread, &code[0]);
    opscope_start(session);
    run(thread, &code[1]);
    opscope_forget(thread, &code[1], sizeof code[1]);
    code[1].name = "recompiled";
    run(thread, &code[1]);
    opscope_stop(session);
    opscope_profile(session, run_wait, thread);
    run(thread, &code[0]);

    opscope_thread_close(thread);
    return opscope_close(session);
}
