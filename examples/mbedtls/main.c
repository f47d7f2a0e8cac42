/* Mbed TLS signs and verifies on montgen, and its own exponentiation confirms the signature. */
#include "exp_mod.h"

#include <mbedtls/ctr_drbg.h>
#include <mbedtls/entropy.h>
#include <mbedtls/rsa.h>
#include <stdio.h>
#include <stdlib.h>

enum { BITS = 2048 };

static void check(int status, const char *what)
{
    if (status != 0) {
        (void)fprintf(stderr, "failed: %s (%d)\n", what, status);
        exit(1);
    }
}

/* The signature raised to e and then to d must be the signature again. */
static void confirm(const mbedtls_rsa_context *rsa, const unsigned char *signature)
{
    mbedtls_mpi x[3];
    for (int i = 0; i < 3; i++) {
        mbedtls_mpi_init(&x[i]);
    }
    check(mbedtls_mpi_read_binary(&x[0], signature, BITS / 8), "reading the signature");
    check(mbedtls_mpi_exp_mod(&x[1], &x[0], &rsa->E, &rsa->N, NULL), "montgen's power");
    check(__real_mbedtls_mpi_exp_mod(&x[2], &x[1], &rsa->D, &rsa->N, NULL), "Mbed TLS's power");
    check(mbedtls_mpi_cmp_mpi(&x[0], &x[2]), "comparing them");
    for (int i = 0; i < 3; i++) {
        mbedtls_mpi_free(&x[i]);
    }
}

int main(void)
{
    static const unsigned char digest[32] = {1, 2, 3};
    unsigned char signature[BITS / 8];
    mbedtls_entropy_context entropy;
    mbedtls_ctr_drbg_context drbg;
    mbedtls_rsa_context rsa;

    mbedtls_entropy_init(&entropy);
    mbedtls_ctr_drbg_init(&drbg);
    mbedtls_rsa_init(&rsa, MBEDTLS_RSA_PKCS_V15, 0);
    check(mbedtls_ctr_drbg_seed(&drbg, mbedtls_entropy_func, &entropy, NULL, 0), "seeding");
    check(mbedtls_rsa_gen_key(&rsa, mbedtls_ctr_drbg_random, &drbg, BITS, 65537), "making a key");
    check(mbedtls_rsa_pkcs1_sign(&rsa, mbedtls_ctr_drbg_random, &drbg, MBEDTLS_RSA_PRIVATE,
                                 MBEDTLS_MD_SHA256, sizeof digest, digest, signature),
          "signing");
    check(mbedtls_rsa_pkcs1_verify(&rsa, NULL, NULL, MBEDTLS_RSA_PUBLIC, MBEDTLS_MD_SHA256,
                                   sizeof digest, digest, signature),
          "verification");
    const unsigned long calls = exp_mod_calls;
    check(calls < 3, "reaching montgen");
    confirm(&rsa, signature);
    printf("agrees with Mbed TLS, after %lu exponentiations by montgen\n", calls);

    mbedtls_rsa_free(&rsa);
    mbedtls_ctr_drbg_free(&drbg);
    mbedtls_entropy_free(&entropy);
    return 0;
}
