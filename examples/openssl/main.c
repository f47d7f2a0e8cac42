/* An ordinary OpenSSL program. Only its link line knows of montgen. */
#include <openssl/bn.h>
#include <openssl/evp.h>
#include <openssl/rsa.h>
#include <stdio.h>
#include <stdlib.h>

enum { BITS = 2048 };

static void require(int success, const char *what)
{
    if (!success) {
        (void)fprintf(stderr, "failed: %s\n", what);
        exit(1);
    }
}

/* BN_mod_exp_simple divides, and so shares no code with Montgomery's method. */
static void exponentiate(void)
{
    BN_CTX *ctx = BN_CTX_new();
    BN_CTX_start(ctx);
    BIGNUM *m = BN_CTX_get(ctx);
    BIGNUM *a = BN_CTX_get(ctx);
    BIGNUM *e = BN_CTX_get(ctx);
    BIGNUM *ours = BN_CTX_get(ctx);
    BIGNUM *plain = BN_CTX_get(ctx);

    require(plain && BN_rand(m, BITS, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ODD) &&
                BN_rand_range(a, m) && BN_rand_range(e, m),
            "drawing numbers");
    require(BN_mod_exp_mont(ours, a, e, m, ctx, NULL) && BN_mod_exp_simple(plain, a, e, m, ctx) &&
                BN_cmp(ours, plain) == 0,
            "exponentiation");
    BN_CTX_end(ctx);
    BN_CTX_free(ctx);
}

static void sign_and_verify(void)
{
    static const unsigned char message[] = "hello";
    unsigned char signature[BITS / 8];
    size_t length = sizeof signature;
    EVP_PKEY *key = EVP_RSA_gen(BITS);
    EVP_MD_CTX *ctx = EVP_MD_CTX_new();

    require(key && ctx && EVP_DigestSignInit(ctx, NULL, EVP_sha256(), NULL, key) == 1 &&
                EVP_DigestSign(ctx, signature, &length, message, sizeof message) == 1,
            "signing");
    require(EVP_MD_CTX_reset(ctx) &&
                EVP_DigestVerifyInit(ctx, NULL, EVP_sha256(), NULL, key) == 1 &&
                EVP_DigestVerify(ctx, signature, length, message, sizeof message) == 1,
            "verification");
    EVP_MD_CTX_free(ctx);
    EVP_PKEY_free(key);
}

int main(void)
{
    exponentiate();
    sign_and_verify();
    puts("agrees with BN_mod_exp_simple");
    return 0;
}
