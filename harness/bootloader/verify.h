#ifndef VERIFY_H
#define VERIFY_H

#include "montgen.h"

enum { KEY_BYTES = 256, DIGEST_BYTES = 32 };

/* Whether this is an RSA-2048 signature of a SHA-256 digest: PKCS #1 v1.5, with e = 65537. */
int verify(const uint8_t modulus[KEY_BYTES], const uint8_t signature[KEY_BYTES],
           const uint8_t digest[DIGEST_BYTES]);

#endif
