/* Constant-time exponentiation (operands a, e, m), and the set-up before it (operands a, m). */
#include "bench.h"
#include "montgen.h"

#include <string.h>

/* The variant is a method, or `auto` for the choice of mg_init. */
static int init(mg_ctx *ctx, const bench_job *job, bench_number m)
{
    if (strcmp(job->variant, "auto") == 0)
        return mg_init(ctx, (const mg_word *)m.word, m.words);
    return mg_init_with(ctx, (const mg_word *)m.word, m.words, job->variant);
}

static const char *prepare_with(bench_job *job, bench_number m)
{
    mg_ctx *ctx = job->state = bench_allocate(sizeof *ctx);
    int status = init(ctx, job, m);
    if (status == MG_ERR_METHOD)
        return "the library does not offer it at this size on this CPU";
    bench_require(status == MG_OK, "mg_init");
    job->label = mg_method(ctx);
    return NULL;
}

static const char *prepare_modexp(bench_job *job)
{
    return prepare_with(job, job->operand[2]);
}

static void run_modexp(bench_job *job, size_t steps)
{
    mg_word *x = (mg_word *)job->operand[0].word;
    bench_number e = job->operand[1];
    while (steps--)
        mg_modexp(x, x, (const mg_word *)e.word, e.words * BENCH_WORD_BITS, job->state);
}

static const char *prepare_init(bench_job *job)
{
    return prepare_with(job, job->operand[1]);
}

static void run_init(bench_job *job, size_t steps)
{
    while (steps--)
        (void)init(job->state, job, job->operand[1]);
}

/* A context is right if it squares right. */
static void collect_init(bench_job *job)
{
    mg_word *x = (mg_word *)job->operand[0].word;
    mg_to_mont(x, x, job->state);
    mg_sqr(x, x, job->state);
    mg_from_mont(x, x, job->state);
}

#ifdef HAVE_OPENSSL
#include "peer_openssl_modexp.h"

static void run_openssl_init(bench_job *job, size_t steps)
{
    openssl_state *s = job->state;
    while (steps--)
        BN_MONT_CTX_set(s->mont, s->m, s->pool);
}

static void collect_openssl_init(bench_job *job)
{
    openssl_state *s = job->state;
    BN_to_montgomery(s->x, s->x, s->mont, s->pool);
    BN_mod_mul_montgomery(s->x, s->x, s->x, s->mont, s->pool);
    BN_from_montgomery(s->x, s->x, s->mont, s->pool);
    collect_openssl(job);
}
#endif

#ifdef HAVE_GMP
#include <gmp.h>

static const char *prepare_gmp(bench_job *job)
{
    mp_size_t n = (mp_size_t)job->operand[0].words;
    mp_size_t scratch = mpn_sec_powm_itch(n, job->operand[1].words * BENCH_WORD_BITS, n);
    job->state = bench_allocate((size_t)(n + scratch) * sizeof(mp_limb_t));
    return NULL;
}

/* GMP's result may not overlap its base. */
static void run_gmp(bench_job *job, size_t steps)
{
    const bench_number *x = job->operand;
    mp_size_t n = (mp_size_t)x[0].words;
    mp_limb_t *r = job->state;
    while (steps--) {
        mpn_sec_powm(r, x[0].word, n, x[1].word, x[1].words * BENCH_WORD_BITS, x[2].word, n, r + n);
        mpn_copyi(x[0].word, r, n);
    }
}
#endif

#ifdef HAVE_IPP
#include "peer_ipp.h"

static const char *prepare_ipp(bench_job *job)
{
    int bits = (int)(job->operand[2].words * BENCH_WORD_BITS);
    int ebits = (int)(job->operand[1].words * BENCH_WORD_BITS);
    int bytes = 0;
    IPP_CHECKED(ippsRSA_GetSizePrivateKeyType1(bits, ebits, &bytes));
    IppsRSAPrivateKeyState *key = bench_allocate((size_t)bytes);
    IPP_CHECKED(ippsRSA_InitPrivateKeyType1(bits, ebits, key, bytes));
    IPP_CHECKED(
        ippsRSA_SetPrivateKeyType1(ipp_number(job->operand[2]), ipp_number(job->operand[1]), key));
    return ipp_prepare(job, key);
}
#endif

const bench_contender bench_suite[] = {
    {"modexp", prepare_modexp, run_modexp, NULL},
    {"init", prepare_init, run_init, collect_init},
#ifdef HAVE_OPENSSL
    {"openssl", prepare_openssl, run_openssl, collect_openssl},
    {"openssl-init", prepare_openssl, run_openssl_init, collect_openssl_init},
#endif
#ifdef HAVE_GMP
    {"gmp", prepare_gmp, run_gmp, NULL},
#endif
#ifdef HAVE_IPP
    {"ipp", prepare_ipp, ipp_run, ipp_collect},
#endif
    {0},
};
