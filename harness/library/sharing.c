/* Threads that race to set up their own contexts, and then share one. Exits 0 if all agree. */
#include "montgen.h"

#include <pthread.h>
#include <string.h>

enum { THREADS = 4, ROUNDS = 20, WORDS = 512 / MG_WORD_BITS };

static mg_word modulus[WORDS];
static mg_ctx shared;

typedef struct {
    pthread_t thread;
    const mg_ctx *ctx; /* NULL for one of its own */
    mg_word x[WORDS];
} worker;

static void *work(void *argument)
{
    worker *self = argument;
    mg_ctx own;
    const mg_ctx *ctx = self->ctx;
    if (!ctx && mg_init(&own, modulus, WORDS) != MG_OK) {
        return self;
    }
    for (int round = 0; round < ROUNDS; round++) {
        mg_modexp(self->x, self->x, modulus, 512, ctx ? ctx : &own);
        mg_sqr(self->x, self->x, ctx ? ctx : &own);
    }
    return NULL;
}

static int run(worker workers[THREADS], const mg_ctx *ctx)
{
    int failed = 0;
    for (int i = 0; i < THREADS; i++) {
        workers[i].ctx = ctx;
        workers[i].x[0] = (mg_word)i + 2;
        failed |= pthread_create(&workers[i].thread, NULL, work, &workers[i]);
    }
    for (int i = 0; i < THREADS; i++) {
        void *complaint = NULL;
        failed |= pthread_join(workers[i].thread, &complaint) || complaint;
    }
    return failed;
}

int main(void)
{
    static worker apart[THREADS];
    static worker together[THREADS];
    memset(modulus, 0xc5, sizeof modulus);
    int failed = run(apart, NULL) || mg_init(&shared, modulus, WORDS) || run(together, &shared);
    for (int i = 0; i < THREADS; i++) {
        failed |= memcmp(apart[i].x, together[i].x, sizeof apart[i].x) != 0;
        failed |= i > 0 && memcmp(apart[i].x, apart[0].x, sizeof apart[i].x) == 0;
    }
    return failed;
}
