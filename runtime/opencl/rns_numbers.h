/* For rns.c: the host's arithmetic, on 32-bit cells. It costs about as much as a few products. */
#include <string.h>

enum { CELLS = MG_WORD_BITS / 32, MAX_CELLS = MAX_BITS / 32 + 3 };

/* Everything secret that the host holds while it converts, so that one wipe will do. */
typedef struct {
    uint32_t sum[MAX_CELLS], product[MAX_CELLS];
    mg_word x[MG_MAX_WORDS], y[MG_MAX_WORDS], radix[MG_MAX_WORDS];
} rns_scratch;

static uint32_t cell_of(const mg_word *a, size_t i)
{
    return (uint32_t)(a[i / CELLS] >> 32 * (i % CELLS));
}

/* The cells above the number's are zeros. */
static void to_cells(uint32_t *r, size_t cells, const mg_word *a, size_t words)
{
    for (size_t i = 0; i < cells; i++) {
        r[i] = i < words * CELLS ? cell_of(a, i) : 0;
    }
}

/* x = x*f + y*g, modulo the length. f and g are below 2^31. */
static void combine(uint32_t *x, uint32_t f, const uint32_t *y, uint32_t g, size_t cells)
{
    uint64_t carry = 0;
    for (size_t i = 0; i < cells; i++) {
        carry += (uint64_t)x[i] * f + (uint64_t)y[i] * g;
        x[i] = (uint32_t)carry;
        carry >>= 32;
    }
}

/* Horner's rule, by the device's folds: a division's time may depend on its operands. */
static int divides(uint32_t p, const mg_ctx *ctx, const rns_program *program)
{
    const uint32_t top = (uint32_t)1 << WIDTH;
    uint64_t z = 0;
    for (size_t i = ctx->words * CELLS; i-- > 0;) {
        z = z << 32 | cell_of(ctx->m, i);
        for (size_t fold = 0; fold < program->folds; fold++) {
            z = (z & (top - 1)) + (top - p) * (z >> WIDTH);
        }
    }
    return (z == 0) | (z == p);
}

static void choose_first_base(uint32_t *base, const mg_ctx *ctx, const rns_program *program)
{
    const uint32_t *candidate = program->candidates;
    for (size_t i = 0; i < program->channels; candidate++) {
        if (!divides(*candidate, ctx, program)) {
            base[i++] = *candidate;
        }
    }
}

/* Enough for a base's product. */
static size_t long_cells(const rns_program *program)
{
    return program->bits / 32 + 3;
}

/* s->x = the long number modulo m, in the context's Montgomery form: Horner's rule again, on
 * pieces as long as m. */
static void reduce_long(rns_scratch *s, const uint32_t *number, size_t cells, const mg_ctx *ctx)
{
    const size_t words = ctx->words;
    memset(s->x, 0, words * sizeof *s->x);
    memset(s->radix, 0, words * sizeof *s->radix);
    s->radix[words - 1] = (mg_word)1 << (MG_WORD_BITS - 1);
    mg_to_mont(s->radix, s->radix, ctx);
    mg_add(s->radix, s->radix, s->radix, ctx);

    size_t first = 0;
    while (first < cells) {
        first += words * CELLS;
    }
    while (first > 0) {
        first -= words * CELLS;
        memset(s->y, 0, words * sizeof *s->y);
        for (size_t i = 0; i < words * CELLS && first + i < cells; i++) {
            s->y[i / CELLS] |= (mg_word)number[first + i] << 32 * (i % CELLS);
        }
        mg_to_mont(s->y, s->y, ctx);
        mg_mul(s->x, s->x, s->radix, ctx);
        mg_add(s->x, s->x, s->y, ctx);
    }
}

static size_t exponent_cells(size_t ebits)
{
    return (ebits + 31) / 32;
}

/* A record, as the kernel `power` describes it. */
static void fill_record(uint32_t *record, const mg_word *a, const mg_word *e, size_t ebits,
                        const mg_ctx *ctx, const uint32_t *base, const rns_program *program,
                        rns_scratch *s)
{
    const size_t cells = program->bits / 32;
    uint32_t *const exponent = record + 3 * cells;

    to_cells(record, cells, ctx->m, ctx->words);
    memset(s->product, 0, sizeof s->product);
    s->product[0] = 1;
    for (size_t i = 0; i < program->channels; i++) {
        combine(s->product, base[i], s->product, 0, long_cells(program));
    }
    reduce_long(s, s->product, long_cells(program), ctx);
    mg_from_mont(s->y, s->x, ctx);
    to_cells(record + cells, cells, s->y, ctx->words);
    mg_to_mont(s->y, a, ctx);
    mg_mul(s->y, s->y, s->x, ctx);
    mg_from_mont(s->y, s->y, ctx);
    to_cells(record + 2 * cells, cells, s->y, ctx->words);

    for (size_t i = 0; i < exponent_cells(ebits); i++) {
        const size_t left = ebits - 32 * i;
        exponent[i] = cell_of(e, i) & (left < 32 ? ((uint32_t)1 << left) - 1 : UINT32_MAX);
    }
}

/* The Chinese remainder theorem, a prime at a time. The value is short, so cells may wrap. */
static void read_record(mg_word *r, const uint32_t *record, const mg_ctx *ctx,
                        const rns_program *program, rns_scratch *s)
{
    const size_t cells = long_cells(program);
    memset(s->sum, 0xff, sizeof s->sum);
    combine(s->sum, record[program->channels], s->sum, 0, cells); /* -k, which grows to -k*S */
    memset(s->product, 0, sizeof s->product);
    s->product[0] = 1;
    for (size_t j = 0; j < program->channels; j++) {
        combine(s->sum, program->second[j], s->product, record[j], cells);
        combine(s->product, program->second[j], s->product, 0, cells);
    }
    reduce_long(s, s->sum, cells, ctx);
    mg_from_mont(r, s->x, ctx);
}
