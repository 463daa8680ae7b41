#include "tools/lakegate/interrupt.h"

#include <semaphore.h>
#include <signal.h>

static sem_t interrupted;

static void note_signal(int number) {
    sem_post(&interrupted);
}

/* Cancelling takes locks, which a signal handler may not. */
static void *cancel_when_interrupted(void *cancel) {
    while (sem_wait(&interrupted) != 0)
        continue;
    g_cancellable_cancel(cancel);
    return NULL;
}

GCancellable *lg_cancel_on_interrupt(void) {
    GCancellable *cancel = g_cancellable_new();
    sem_init(&interrupted, 0, 0);
    g_thread_unref(g_thread_new("interrupt", cancel_when_interrupted, cancel));

    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART}, hangup;
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGHUP, NULL, &hangup);
    if (hangup.sa_handler != SIG_IGN) /* nohup */
        sigaction(SIGHUP, &action, NULL);
    action.sa_flags |= SA_RESETHAND;
    sigaction(SIGINT, &action, NULL);
    return cancel;
}
