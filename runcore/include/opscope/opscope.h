/* opscope's C API: profile your own VM op by op. docs/embedding.md is the guide.
 *
 * A session may be used from any thread. A thread handle, and the functions defined on it, belong
 * to one thread at a time. Strings are copied. No call changes errno, and a longjmp or an
 * exception may leave any op or runloop without telling us. */
#ifndef OPSCOPE_OPSCOPE_H
#define OPSCOPE_OPSCOPE_H

/* NOLINTBEGIN(modernize-*): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct opscope_session opscope_session;
typedef struct opscope_thread opscope_thread;
typedef struct opscope_function opscope_function;
typedef struct opscope_site opscope_site;

/* Opens the output. `options`, such as "format=totals,mode=count", beat the environment and may be
 * NULL. On failure it returns NULL, with a message in `error`. */
opscope_session* opscope_open(const char* language, const char* options, char* error, size_t size);
/* Ends the profile, after its threads were closed. Returns 0, or -1 if some of it was lost. */
int opscope_close(opscope_session* session);

/* Regions. Each thread follows at the end of its current op. */
void opscope_start(opscope_session* session);
void opscope_stop(opscope_session* session);
/* Records while `block` runs. When the last such block has ended, on whichever thread, it goes back
 * to the state before the first. After a longjmp out of `block`, call opscope_stop. */
void opscope_profile(opscope_session* session, void (*block)(void*), void* argument);

/* Keeps the text of a `file` that is not on disk. Call it before the file's code runs. */
void opscope_source(opscope_session* session, const char* file, const char* text, size_t size);

/* Asked once for each new pc. It calls opscope_locate, and opscope_annotate if it likes.
 * In modes `sample` and `calls` it is asked late, inside a call such as opscope_enter, when the op
 * may have run. In every mode, `pc` is in the top frame as it was reported before that call. */
typedef void (*opscope_describe)(void* vm, const void* pc, opscope_site* site);
/* `is_call`: running guest code is this op's job. When any other op does, that is an escape. */
void opscope_locate(opscope_site* site, uint32_t offset, uint32_t line, const char* op,
                    int is_call);
void opscope_annotate(opscope_site* site, const char* name, const char* value);

opscope_thread* opscope_thread_open(opscope_session* session, const char* name,
                                    opscope_describe describe, void* vm);
void opscope_thread_close(opscope_thread* thread);

/* The same name, file and line give the same function. */
opscope_function* opscope_define(opscope_thread* thread, const char* name, const char* file,
                                 uint32_t line);
/* The code in [begin, begin + size) is being freed. This reaches all threads. */
void opscope_forget(opscope_thread* thread, const void* begin, size_t size);

/* A frame is any number but 0 that no other live frame of the thread has; 0 is "no frame".
 * Pops to `parent` and starts `function` above it: a call or a tail call. */
void opscope_enter(opscope_thread* thread, uintptr_t parent, uintptr_t frame,
                   opscope_function* function);
/* The same, for each frame of a fiber that carries on: it counts no call. */
void opscope_resume(opscope_thread* thread, uintptr_t parent, uintptr_t frame,
                    opscope_function* function);
/* Pops to `frame`: a return, a catch, or a fiber that is suspended. */
void opscope_unwind(opscope_thread* thread, uintptr_t frame);

/* A runloop starts; `stack` is an address in its C stack frame. The op that was running, if any,
 * is charged nothing until it ends. Returns the runloop's level. */
size_t opscope_runloop_begin(opscope_thread* thread, const void* stack);
/* A nested runloop pops the frames that were entered in it. */
void opscope_runloop_end(opscope_thread* thread, size_t level);

/* The op at `pc`, which is not NULL, is about to run in the top frame. It ends the op before. */
void opscope_step(opscope_thread* thread, const void* pc);
/* The current op of the runloop at `level` has ended. Only needed where a longjmp or an exception
 * can leave a nested runloop and be caught by native code inside that op. */
void opscope_step_done(opscope_thread* thread, size_t level);

/* The current op left its fast path. It counts once, however often the op says so. */
void opscope_escape(opscope_thread* thread);
/* The time between these two is charged to no op, unless one runs meanwhile. */
void opscope_block(opscope_thread* thread);
void opscope_unblock(opscope_thread* thread);

/* Frames on demand, which make mode `sample` and a paused session nearly free. From now on opscope
 * stores `idle` or `busy` in `*word`, from any thread, until the handle is closed. While it is
 * `idle`, the VM may skip opscope_step, _enter, _resume and _unwind. To catch up, opscope calls
 * `walk`, from inside any call that reports an op, a frame, a runloop or a wait.
 * Only the first call on a handle counts. */
typedef void (*opscope_walk)(void* vm, opscope_thread* thread);
void opscope_on_demand(opscope_thread* thread, opscope_walk walk, const void* volatile* word,
                       const void* idle, const void* busy);
/* `walk` calls this for each live frame, oldest first. `pc` is the op that the frame is in, or NULL
 * if that is not known. */
void opscope_add_frame(opscope_thread* thread, uintptr_t frame, opscope_function* function,
                       const void* pc);

/* The rest is not for direct use. It makes opscope_step and opscope_step_done inline; the library
 * also has them as functions. Programs carry this code with them, so it can never change. What the
 * fields stand for is the library's business, and can. */

struct __attribute__((may_alias)) opscope_private_link {
    const void* key;
    struct opscope_private_link* next;
    uint64_t* counter;
};

struct __attribute__((may_alias)) opscope_private_head {
    size_t gate;
    struct opscope_private_link* link;
    uint64_t* counter;
    const void* key;
    size_t level;
};

void opscope_private_miss(opscope_thread* thread, const void* pc);

#ifdef __cplusplus
#define OPSCOPE_PRIVATE_HEAD(thread) (reinterpret_cast<opscope_private_head*>(thread))
#define OPSCOPE_PRIVATE_INLINE __attribute__((always_inline)) inline
#else
#define OPSCOPE_PRIVATE_HEAD(thread) ((struct opscope_private_head*)(thread))
#define OPSCOPE_PRIVATE_INLINE __attribute__((always_inline)) static __inline__
#endif

OPSCOPE_PRIVATE_INLINE void opscope_private_step(opscope_thread* thread, const void* pc) {
    struct opscope_private_head* head = OPSCOPE_PRIVATE_HEAD(thread);
    const size_t gate = __atomic_load_n(&head->gate, __ATOMIC_RELAXED);
    if (__builtin_expect(gate == 0 && head->link->next->key == pc, 1)) {
        struct opscope_private_link* next = head->link->next;
        ++*next->counter;
        ++*head->counter;
        __atomic_store_n(&head->link, next, __ATOMIC_RELAXED);
    } else if (gate == 1) {
        head->key = pc;
    } else {
        opscope_private_miss(thread, pc);
    }
}

OPSCOPE_PRIVATE_INLINE void opscope_private_step_done(opscope_thread* thread, size_t level) {
    if (__builtin_expect(OPSCOPE_PRIVATE_HEAD(thread)->level > level, 0)) {
        opscope_step_done(thread, level);
    }
}

#define opscope_step(thread, pc) opscope_private_step(thread, pc)
#define opscope_step_done(thread, level) opscope_private_step_done(thread, level)

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */
#endif
