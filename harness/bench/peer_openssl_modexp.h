/* OpenSSL's constant-time exponentiation. The operands are a, e and, last, m. */
#ifndef PEER_OPENSSL_MODEXP_H
#define PEER_OPENSSL_MODEXP_H

#include "peer_openssl.h"

typedef struct {
    BIGNUM *x, *e, *m;
    BN_CTX *pool;
    BN_MONT_CTX *mont;
} openssl_state;

static const char *prepare_openssl(bench_job *job)
{
    openssl_state *s = job->state = bench_allocate(sizeof *s);
    s->x = openssl_number(job->operand[0]);
    s->e = openssl_number(job->operand[1]);
    s->m = openssl_number(job->operand[job->operands - 1]);
    BN_set_flags(s->m, BN_FLG_CONSTTIME); /* as OpenSSL marks RSA's primes */
    s->pool = BN_CTX_new();
    s->mont = BN_MONT_CTX_new();
    bench_require(s->pool && s->mont && BN_MONT_CTX_set(s->mont, s->m, s->pool), "BN_MONT_CTX_set");
    return NULL;
}

static void run_openssl(bench_job *job, size_t steps)
{
    openssl_state *s = job->state;
    openssl_masked masked = openssl_mask(job);
    while (steps--)
        BN_mod_exp_mont_consttime(s->x, s->x, s->e, s->m, s->pool, s->mont);
    openssl_unmask(masked);
}

static void collect_openssl(bench_job *job)
{
    openssl_store(job->operand[0], ((openssl_state *)job->state)->x);
}

#endif
