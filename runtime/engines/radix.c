/* The engine for ARM's reduced radix. An element is a number below 2m, as n digits of w bits, each
 * in 32 bits of its own. The Montgomery factor is 2^(w*n). The job's state is m in such digits. */
#include "../internal.h"

struct radix_kernels {
    mul_kernel *amm;
    sqr_kernel *asqr;
};

#define RADIX_CELLS (MG_WORD_BITS / 32) /* digits in a word */

/* An even number of digits, with two bits to spare. */
static size_t radix_count(size_t bits, size_t width)
{
    size_t count = 2;
    while (count * width < bits + 2) {
        count += 2;
    }
    return count;
}

/* The widest digits for which a column of 2n products fits 64 bits, as in the kernels. */
static size_t radix_width(size_t bits)
{
    size_t width = 29;
    while ((width << (63 - 2 * width)) < bits + 2) {
        width--;
    }
    return width;
}

static void radix_unpack(const mg_job *job, mg_word *digits, const mg_word *number)
{
    const size_t bits = job->ctx[0]->size * MG_WORD_BITS;
    const size_t width = radix_width(bits);

    words_set(digits, job->element_words, 0);
    for (size_t i = 0, first = 0; first < bits; i++, first += width) {
        const mg_word digit = words_bits(number, first, bits - first < width ? bits - first : width);
        digits[i / RADIX_CELLS] |= digit << (i % RADIX_CELLS * 32);
    }
}

/* The digits must be worth less than R. An element has room for the zeros above that. */
static void radix_pack(const mg_job *job, mg_word *number, const mg_word *digits)
{
    const size_t bits = job->ctx[0]->size * MG_WORD_BITS;
    const size_t width = radix_width(bits);

    words_set(number, job->element_words, 0);
    for (size_t i = 0, first = 0; first < bits; i++, first += width) {
        const mg_word digit = words_bits(digits, 32 * i, width);
        const size_t shift = first % MG_WORD_BITS;
        number[first / MG_WORD_BITS] |= digit << shift;
        if (shift + width > MG_WORD_BITS) {
            number[first / MG_WORD_BITS + 1] |= digit >> (MG_WORD_BITS - shift);
        }
    }
}

/* The one constant is R times the factor: a product with it on words enters this form. */
static void radix_setup(mg_ctx *ctx)
{
    const size_t bits = ctx->size * MG_WORD_BITS;
    const size_t width = radix_width(bits);
    mod_power_of_two(ctx->constants, bits + width * radix_count(bits, width), ctx);
}

static void radix_begin(const mg_job *job)
{
    radix_unpack(job, job->state, job->ctx[0]->m);
}

static void radix_multiply(const mg_job *job, mg_word *r, const mg_word *a, const mg_word *b)
{
    const struct radix_kernels *kernels = job->row->kernels;
    kernels->amm(r, a, b, job->state, job->ctx[0]->n0);
    WRITTEN(r, job->element_words);
}

static void radix_square(const mg_job *job, mg_word *r, const mg_word *a)
{
    const struct radix_kernels *kernels = job->row->kernels;
    kernels->asqr(r, a, job->state, job->ctx[0]->n0);
    WRITTEN(r, job->element_words);
}

static void radix_enter(const mg_job *job, mg_word *r, mg_word *number)
{
    mont_mul(number, number, job->ctx[0]->constants, job->ctx[0]);
    radix_unpack(job, r, number);
}

/* A product with 1 is at most m. */
static void radix_leave(const mg_job *job, mg_word *number, mg_word *a)
{
    words_set(number, job->element_words, 1);
    radix_multiply(job, a, a, number);
    radix_pack(job, number, a);
}

MAYBE_UNUSED static const mg_engine radix_engine = {
    .setup = radix_setup,
    .begin = radix_begin,
    .enter = radix_enter,
    .leave = radix_leave,
    .mul = radix_multiply,
    .sqr = radix_square,
    .select = select_element,
};
