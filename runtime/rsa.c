/* The RSA private operation, by the Chinese remainder theorem. */
#include "internal.h"

#define E_WORDS (64 / MG_WORD_BITS)

/* Whether qinv < p and qinv*q = 1 mod p. That also shows the primes to be coprime. */
static NOINLINE int inverse_holds(const mg_word *p, const mg_word *q, const mg_word *qinv, size_t n)
{
    const mg_word n0 = negated_inverse(p[0]);
    TEMPORARY(product, 2 * n);
    mg_word *const one = product + n;

    generic_mul(product, qinv, q, p, n0, n);
    words_set(one, n, 1);
    generic_mul(one, one, one, p, n0, n);
    return declassify(mask_if_zero(words_differ(product, one, n)) & words_below(qinv, p, n)) != 0;
}

static NOINLINE void fill_key(mg_rsa *key, const mg_word *dp, const mg_word *dq,
                              const mg_word *qinv)
{
    const mg_ctx *p = &key->prime[0];
    words_copy(key->exponent[0], dp, p->words);
    words_copy(key->exponent[1], dq, p->words);
    words_extend(key->qinv, p->size, qinv, p->words);
    mont_mul(key->qinv, key->qinv, p->rr, p);
    words_mul(key->n, p->m, key->prime[1].m, NULL, p->words);
}

static int key_status(const mg_word *p, const mg_word *q, const mg_word *qinv, size_t words,
                      uint64_t e)
{
    int status = modulus_status(p, words);
    if (status == MG_OK) {
        status = modulus_status(q, words);
    }
    if (status == MG_OK && (e < 3 || e % 2 == 0 || !inverse_holds(p, q, qinv, words))) {
        status = MG_ERR_KEY;
    }
    BURN_STACK(3 * words);
    return status;
}

static int key_from(const mg_table *table, mg_rsa *key, size_t bytes, const mg_word *p,
                    const mg_word *q, const mg_word *dp, const mg_word *dq, const mg_word *qinv,
                    size_t words, uint64_t e, const char *method)
{
    mg_choice choice;
    if (bytes != sizeof *key) {
        return MG_ERR_BUILD;
    }
    int status = dispatch_choose(&choice, table, words, method);
    if (status == MG_OK) {
        status = key_status(p, q, qinv, words, e);
    }
    if (status == MG_OK) {
        context_fill(&key->prime[0], p, words, &choice);
        context_fill(&key->prime[1], q, words, &choice);
        key->e = e;
        fill_key(key, dp, dq, qinv);
        BURN_STACK(product_stack(&key->prime[0]));
    }
    return status;
}

int mg_rsa_init_sized(mg_rsa *key, size_t bytes, const mg_word *p, const mg_word *q,
                      const mg_word *dp, const mg_word *dq, const mg_word *qinv, size_t words,
                      uint64_t e)
{
    return key_from(usual_rows(), key, bytes, p, q, dp, dq, qinv, words, e, NULL);
}

int mg_rsa_init_with_sized(mg_rsa *key, size_t bytes, const mg_word *p, const mg_word *q,
                           const mg_word *dp, const mg_word *dq, const mg_word *qinv, size_t words,
                           uint64_t e, const char *method)
{
    const mg_table *table = method ? all_rows() : usual_rows();
    return key_from(table, key, bytes, p, q, dp, dq, qinv, words, e, method);
}

int mg_rsa_init_with(mg_rsa *key, const mg_word *p, const mg_word *q, const mg_word *dp,
                     const mg_word *dq, const mg_word *qinv, size_t words, uint64_t e,
                     const char *method)
{
    return mg_rsa_init_with_here(key, p, q, dp, dq, qinv, words, e, method);
}

int mg_rsa_init(mg_rsa *key, const mg_word *p, const mg_word *q, const mg_word *dp,
                const mg_word *dq, const mg_word *qinv, size_t words, uint64_t e)
{
    return mg_rsa_init_here(key, p, q, dp, dq, qinv, words, e);
}

/* r = x/R mod m, for x below n and twice `words` long. The other prime is below R, so x < mR, and
 * the part of x above R is already below m. */
static void divide_by_r(mg_word *r, const mg_word *x, mg_word *scratch, const mg_ctx *ctx)
{
    const size_t low = ctx->size < 2 * ctx->words ? ctx->size : 2 * ctx->words;
    words_extend(scratch, ctx->size, x, low);
    mont_leave(r, scratch, ctx);
    words_extend(scratch, ctx->size, x + low, 2 * ctx->words - low);
    mod_add(r, r, scratch, ctx->m, ctx->size);
}

/* half[i] = x^e[i] mod prime i, both at once where there is an engine for two. */
static void both_powers(mg_word *const half[2], const mg_word *x, const mg_word *const e[2],
                        size_t ebits, void (*power)(const mg_group *), mg_word *scratch,
                        const mg_rsa *key)
{
    const mg_ctx *const primes[2] = {&key->prime[0], &key->prime[1]};
    const mg_word *const bases[2] = {half[0], half[1]};
    const mg_group both = {NULL, 2, half, bases, e, ebits, primes};
    for (size_t i = 0; i < 2; i++) {
        divide_by_r(half[i], x, scratch, primes[i]);
        mont_mul(half[i], half[i], primes[i]->rr, primes[i]);
    }
    power_all(&both, power);
}

/* Garner's formula: s = sq + q*((sp - sq)/q mod p). Each half is multiplied apart, because sq
 * may exceed p. */
static void recombine(mg_word *s, mg_word *const half[2], mg_word *scratch, const mg_rsa *key)
{
    const mg_ctx *p = &key->prime[0];
    mont_mul(half[0], half[0], key->qinv, p);
    mont_mul(scratch, half[1], key->qinv, p);
    mod_sub(half[0], half[0], scratch, p->m, p->words);
    words_mul(s, key->prime[1].m, half[0], half[1], p->words);
}

/* Zero only if s < n and s^e = c modulo both primes, and so modulo n. This starts afresh from the
 * recombined s and the caller's c, so that no earlier fault can cancel out. */
static mg_word mismatch(const mg_word *s, const mg_word *c, mg_word *const half[2],
                        mg_word *scratch, const mg_rsa *key)
{
    const size_t size = key->prime[0].size;
    mg_word e[E_WORDS];
    const mg_word *const exponents[2] = {e, e};
    mg_word wrong = words_below(s, key->n, 2 * key->prime[0].words) ^ 1;

    for (size_t i = 0; i < E_WORDS; i++) {
        e[i] = (mg_word)(key->e >> (i * MG_WORD_BITS));
    }
    both_powers(half, s, exponents, 64, power_public, scratch, key);
    for (size_t i = 0; i < 2; i++) {
        mont_leave(scratch + size, half[i], &key->prime[i]);
        divide_by_r(half[i], c, scratch, &key->prime[i]);
        wrong |= words_differ(half[i], scratch + size, size);
    }
    return wrong;
}

#define PRIVATE_NUMBERS 6

static NOINLINE int private_operation(mg_word *r, const mg_word *c, const mg_rsa *key)
{
    const size_t words = key->prime[0].words;
    const size_t size = key->prime[0].size;
    const mg_word *const exponents[2] = {key->exponent[0], key->exponent[1]};
    TEMPORARY(s, PRIVATE_NUMBERS * size);
    mg_word *const half[2] = {s + 2 * size, s + 3 * size};
    mg_word *const scratch = s + 4 * size;

    if (!declassify(words_below(c, key->n, 2 * words))) {
        return MG_ERR_RANGE;
    }
    both_powers(half, c, exponents, words * MG_WORD_BITS, power_secret, scratch, key);
    recombine(s, half, scratch, key);
    if (!declassify(mask_if_zero(mismatch(s, c, half, scratch, key)))) {
        return MG_ERR_KEY;
    }
    words_copy(r, s, 2 * words);
    return MG_OK;
}

int mg_rsa_private(mg_word *r, const mg_word *c, const mg_rsa *key)
{
    const mg_ctx *p = &key->prime[0];
    if (!p->power) {
        return MG_ERR_CONTEXT;
    }
    const int status = private_operation(r, c, key);
    /* The frames that lead to the exponentiations are deeper than most. */
    BURN_STACK(PRIVATE_NUMBERS * p->size + product_stack(p) + FRAME_WORDS);
    return status;
}
