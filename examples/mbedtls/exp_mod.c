/* Replaces Mbed TLS 2.28's exponentiation, given -Wl,--wrap=mbedtls_mpi_exp_mod. */
#include "exp_mod.h"

#include "montgen.h"

/* Mbed TLS blinds a private exponent, which makes it longer than the modulus. */
enum { MAX_WORDS = 2 * MG_MAX_WORDS };

unsigned long exp_mod_calls;

typedef struct {
    mg_ctx ctx;
    mg_word m[MAX_WORDS], x[MAX_WORDS], e[MAX_WORDS];
    uint8_t bytes[MAX_WORDS * sizeof(mg_word)];
} workspace;

static int import(mg_word *r, size_t words, const mbedtls_mpi *x, workspace *w)
{
    return mbedtls_mpi_cmp_int(x, 0) >= 0 &&
           mbedtls_mpi_write_binary(x, w->bytes, sizeof w->bytes) == 0 &&
           mg_from_bytes(r, words, w->bytes, sizeof w->bytes) == MG_OK;
}

/* What montgen cannot take, such as a negative base or a longer modulus, goes to Mbed TLS. */
int __wrap_mbedtls_mpi_exp_mod(mbedtls_mpi *r, const mbedtls_mpi *a, const mbedtls_mpi *e,
                               const mbedtls_mpi *m, mbedtls_mpi *cache)
{
    const size_t words = (mbedtls_mpi_size(m) + sizeof(mg_word) - 1) / sizeof(mg_word);
    const size_t length = words * sizeof(mg_word);
    workspace w;
    mbedtls_mpi reduced;
    int status = 0;

    mbedtls_mpi_init(&reduced);
    /* For RSA's halves, Mbed TLS passes a base twice as long as the prime. */
    if (words <= MG_MAX_WORDS && import(w.m, words, m, &w) && import(w.e, MAX_WORDS, e, &w) &&
        mg_init(&w.ctx, w.m, words) == MG_OK && mbedtls_mpi_cmp_int(a, 0) >= 0 &&
        mbedtls_mpi_mod_mpi(&reduced, a, m) == 0 && import(w.x, words, &reduced, &w)) {
        mg_modexp(w.x, w.x, w.e, 8 * mbedtls_mpi_size(e), &w.ctx);
        (void)mg_to_bytes(w.bytes, length, w.x, words); /* it fits, by the choice of `length` */
        status = mbedtls_mpi_read_binary(r, w.bytes, length);
        exp_mod_calls++;
    } else {
        status = __real_mbedtls_mpi_exp_mod(r, a, e, m, cache);
    }
    mbedtls_mpi_free(&reduced);
    mg_wipe(&w, sizeof w);
    return status;
}
