/* The engine for `generic` and the `words` ABI: an element is a number, and the factor is R.
 * A job's row is always its context's `product`. */
#include "../internal.h"

static void words_enter(const mg_job *job, mg_word *r, mg_word *number)
{
    mont_mul(r, number, job->ctx[0]->rr, job->ctx[0]);
}

static void words_leave(const mg_job *job, mg_word *number, mg_word *a)
{
    mont_leave(number, a, job->ctx[0]);
}

static void words_multiply(const mg_job *job, mg_word *r, const mg_word *a, const mg_word *b)
{
    mont_mul(r, a, b, job->ctx[0]);
}

static void words_square(const mg_job *job, mg_word *r, const mg_word *a)
{
    mont_sqr(r, a, job->ctx[0]);
}

MAYBE_UNUSED static const mg_engine words_engine = {
    .enter = words_enter,
    .leave = words_leave,
    .mul = words_multiply,
    .sqr = words_square,
};

/* With almost-Montgomery kernels an element is any number below R. */

static void almost_multiply(const mg_job *job, mg_word *r, const mg_word *a, const mg_word *b)
{
    const struct words_kernels *kernels = job->row->kernels;
    kernels->amm(r, a, b, job->ctx[0]->m, job->ctx[0]->n0);
    WRITTEN(r, job->element_words);
}

static void almost_square(const mg_job *job, mg_word *r, const mg_word *a)
{
    const struct words_kernels *kernels = job->row->kernels;
    kernels->asqr(r, a, job->ctx[0]->m, job->ctx[0]->n0);
    WRITTEN(r, job->element_words);
}

/* R - m stands for 1. Because m is odd, adding one to its complement carries nowhere. */
static void almost_one(const mg_job *job, mg_word *r)
{
    for (size_t i = 0; i < job->element_words; i++) {
        r[i] = ~job->ctx[0]->m[i];
    }
    r[0] |= 1;
}

MAYBE_UNUSED static const mg_engine almost_engine = {
    .enter = words_enter,
    .leave = words_leave,
    .mul = almost_multiply,
    .sqr = almost_square,
    .one = almost_one,
};
