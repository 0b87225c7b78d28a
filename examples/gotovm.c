/* A tiny VM with a computed-goto loop, which follows the recipe in docs/embedding.md.
 * Usage: gotovm N [OPTIONS]. It prints fib(N), and then fib(10) inside a region. */
#include <opscope/opscope.h>

#include <stdio.h>
#include <stdlib.h>

#define EACH_OP(X) X(PUSH) X(DUP) X(SWAP) X(ADD) X(LESS) X(SKIP) X(CALL) X(RET) X(PRINT) X(RECORD)

#define CODE(name) name,
#define NAME(name) #name,
enum code { EACH_OP(CODE) };
static const char* const op_names[] = {EACH_OP(NAME)};

struct op {
    enum code code;
    int operand;
};

struct sub {
    const char* name;
    const struct op* ops;
    opscope_function* function;
};

enum { MAIN, FIB, MAX_N = 60 };

static const struct op main_ops[] = {{CALL, FIB}, {PRINT, 0}, {RECORD, 1}, {PUSH, 10},
                                     {CALL, FIB}, {PRINT, 0}, {RECORD, 0}, {RET, 0}};
static const struct op fib_ops[] = {{DUP, 0},   {PUSH, 2},  {LESS, 0},   {SKIP, 1},   {RET, 0},
                                    {DUP, 0},   {PUSH, -1}, {ADD, 0},    {CALL, FIB}, {SWAP, 0},
                                    {PUSH, -2}, {ADD, 0},   {CALL, FIB}, {ADD, 0},    {RET, 0}};
static struct sub subs[] = {{"main", main_ops, NULL}, {"fib", fib_ops, NULL}};

struct frame {
    const struct sub* sub;
    const struct op* pc; /* The op that it is in. */
};

struct vm {
    opscope_session* session;
    opscope_thread* thread;
    const void* volatile table; /* The dispatch table in use. opscope sets it. */
    const struct sub* reported; /* The sub of the last frame that opscope was told is on top. */
    size_t depth;
    struct frame frames[MAX_N + 2]; /* From 1, so that a frame's depth can be its name. */
    long stack[2 * MAX_N];
};

static void describe(void* self, const void* pc, opscope_site* site) {
    const struct vm* vm = self;
    const struct op* op = pc;
    const uint32_t offset = (uint32_t)(op - vm->reported->ops);
    opscope_locate(site, offset, offset + 1, op_names[op->code], op->code == CALL);
}

static void walk(void* self, opscope_thread* thread) {
    struct vm* vm = self;
    for (size_t depth = 1; depth <= vm->depth; ++depth) {
        const struct frame* frame = &vm->frames[depth];
        opscope_add_frame(thread, depth, frame->sub->function, frame->pc);
        vm->reported = frame->sub;
    }
}

static void report_call(struct vm* vm, const struct sub* callee) {
    opscope_enter(vm->thread, vm->depth, vm->depth + 1, callee->function);
    vm->reported = callee;
}

static void report_return(struct vm* vm) {
    opscope_unwind(vm->thread, vm->depth - 1);
    vm->reported = vm->frames[vm->depth - 1].sub;
}

#define PLAIN(name) &&plain_##name,
#define WATCHED(name) &&watched_##name,
#define IS_WATCHED() __builtin_expect(vm->table != plain, 0)
#define DISPATCH() goto*((void* const*)vm->table)[pc->code]
#define OP(name)                                                                                   \
    watched_##name : opscope_step(vm->thread, pc);                                                 \
    plain_##name : frame->pc = pc;

static void run(struct vm* vm, long argument) {
    static void* const plain[] = {EACH_OP(PLAIN)};
    static void* const watched[] = {EACH_OP(WATCHED)};
    opscope_on_demand(vm->thread, walk, &vm->table, plain, watched);
    const size_t level = opscope_runloop_begin(vm->thread, __builtin_frame_address(0));

    long* top = vm->stack;
    *top = argument;
    const struct op* pc = NULL;
    struct frame* frame = NULL;
    const struct sub* callee = &subs[MAIN];
    goto call;

    OP(CALL) {
        callee = &subs[pc->operand];
    call:
        if (IS_WATCHED()) {
            report_call(vm, callee);
        }
        frame = &vm->frames[++vm->depth];
        *frame = (struct frame){callee, pc = callee->ops};
        DISPATCH();
    }
    OP(RET) {
        if (IS_WATCHED()) {
            report_return(vm);
        }
        if (--vm->depth == 0) {
            opscope_runloop_end(vm->thread, level);
            return;
        }
        pc = (--frame)->pc + 1;
        DISPATCH();
    }
    OP(PUSH) {
        *++top = pc++->operand;
        DISPATCH();
    }
    OP(DUP) {
        top[1] = top[0];
        ++top, ++pc;
        DISPATCH();
    }
    OP(SWAP) {
        const long upper = top[0];
        top[0] = top[-1];
        top[-1] = upper;
        ++pc;
        DISPATCH();
    }
    OP(ADD) {
        top[-1] += top[0];
        --top, ++pc;
        DISPATCH();
    }
    OP(LESS) {
        top[-1] = top[-1] < top[0];
        --top, ++pc;
        DISPATCH();
    }
    OP(SKIP) { /* Skips some ops if the top value is 0. */
        pc += 1 + (*top-- ? 0 : pc->operand);
        DISPATCH();
    }
    OP(PRINT) {
        printf("%ld\n", *top);
        ++pc;
        DISPATCH();
    }
    OP(RECORD) {
        (pc++->operand ? opscope_start : opscope_stop)(vm->session);
        DISPATCH();
    }
}

int main(int argc, char** argv) {
    const long n = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    if (n < 1 || n > MAX_N) {
        fprintf(stderr, "usage: gotovm N [OPTIONS], with N from 1 to %d\n", MAX_N);
        return 2;
    }
    static struct vm vm;
    char error[256];
    vm.session = opscope_open("gotovm", argv[2], error, sizeof error);
    if (!vm.session) {
        fprintf(stderr, "gotovm: %s\n", error);
        return 1;
    }
    vm.thread = opscope_thread_open(vm.session, "main", describe, &vm);
    for (size_t i = 0; i < sizeof subs / sizeof *subs; ++i) {
        subs[i].function = opscope_define(vm.thread, subs[i].name, subs[i].name, 1);
    }
    run(&vm, n);
    opscope_thread_close(vm.thread);
    return opscope_close(vm.session) == 0 ? 0 : 1;
}
