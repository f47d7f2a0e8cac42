/* The engine for two-step folding. With R = 2^(4u), the Montgomery factor is 2^u, and an element
 * is any number below R. */
#include "../internal.h"

struct tsf_kernels {
    mul_kernel *amm;
    sqr_kernel *asqr;
};

/* The numbers in a context's constants. The kernels read all but the last. */
enum { TSF_M = 0, TSF_F6 = 1, TSF_F5 = 2, TSF_TABLE = 3, TSF_FACTOR_SQUARED = 11 };

static void tsf_setup(mg_ctx *ctx)
{
    const size_t n = ctx->size;
    const size_t u = n * MG_WORD_BITS / 4;
    mg_word *const k = ctx->constants;
    mg_word *const table = k + TSF_TABLE * n;

    words_copy(k + TSF_M * n, ctx->m, n);
    mod_power_of_two(k + TSF_F6 * n, 6 * u, ctx);
    mod_power_of_two(k + TSF_F5 * n, 5 * u, ctx);
    mod_power_of_two(k + TSF_FACTOR_SQUARED * n, 2 * u, ctx);

    /* table[4*c1 + 2*c2 + c3] = c1*2^(5u) + (c2 + c3)*2^(4u) */
    words_set(table, n, 0);
    mod_power_of_two(table + n, 4 * u, ctx);
    words_copy(table + 2 * n, table + n, n);
    mod_add(table + 3 * n, table + n, table + n, ctx->m, n);
    for (size_t i = 0; i < 4; i++) {
        mod_add(table + (4 + i) * n, table + i * n, k + TSF_F5 * n, ctx->m, n);
    }
}

static void tsf_product(mg_word *r, const mg_word *a, const mg_word *b, const mg_ctx *ctx)
{
    const struct tsf_kernels *kernels = ctx->power->kernels;
    if (a == b) {
        kernels->asqr(r, a, ctx->constants, ctx->n0);
    } else {
        kernels->amm(r, a, b, ctx->constants, ctx->n0);
    }
    WRITTEN(r, ctx->size);
}

/* A product may exceed a short modulus many times over, so one subtraction would not do. */
static void tsf_mont_mul(mg_word *r, const mg_word *a, const mg_word *b, const mg_ctx *ctx)
{
    tsf_product(r, a, b, ctx);
    mod_reduce(r, ctx);
}

static void tsf_to_mont(mg_word *r, const mg_word *a, const mg_ctx *ctx)
{
    tsf_mont_mul(r, a, ctx->constants + TSF_FACTOR_SQUARED * ctx->size, ctx);
}

static void tsf_enter(const mg_job *job, mg_word *r, mg_word *number)
{
    tsf_to_mont(r, number, job->ctx[0]);
}

static void tsf_leave(const mg_job *job, mg_word *number, mg_word *a)
{
    words_set(number, job->element_words, 1);
    tsf_mont_mul(number, a, number, job->ctx[0]);
}

static void tsf_multiply(const mg_job *job, mg_word *r, const mg_word *a, const mg_word *b)
{
    tsf_product(r, a, b, job->ctx[0]);
}

static void tsf_square(const mg_job *job, mg_word *r, const mg_word *a)
{
    tsf_product(r, a, a, job->ctx[0]);
}

MAYBE_UNUSED static const mg_engine tsf_engine = {
    .setup = tsf_setup,
    .enter = tsf_enter,
    .leave = tsf_leave,
    .mul = tsf_multiply,
    .sqr = tsf_square,
    .to_mont = tsf_to_mont,
    .mont_mul = tsf_mont_mul,
};
