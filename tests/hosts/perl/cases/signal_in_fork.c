/* Preloaded. Its fork handler is registered first, so it runs after those of the profiler. */
#include <pthread.h>
#include <signal.h>
#include <stddef.h>

static void send_signal(void) {
    struct sigaction action;
    sigaction(SIGUSR1, NULL, &action);
    if (action.sa_handler != SIG_DFL) {
        raise(SIGUSR1);
    }
}

__attribute__((constructor)) static void start(void) {
    pthread_atfork(send_signal, NULL, NULL);
}
