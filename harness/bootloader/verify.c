/* What a bootloader needs, and nothing else. */
#include "verify.h"

enum { WORDS = KEY_BYTES / sizeof(mg_word) };

/* Byte i of 00 01 ff .. ff 00 DigestInfo digest. */
static uint8_t expected(size_t i, const uint8_t digest[DIGEST_BYTES])
{
    static const uint8_t info[] = {0x00, 0x30, 0x31, 0x30, 0x0d, 0x06, 0x09, 0x60, 0x86, 0x48,
                                   0x01, 0x65, 0x03, 0x04, 0x02, 0x01, 0x05, 0x00, 0x04, 0x20};
    const size_t digest_at = KEY_BYTES - DIGEST_BYTES;
    const size_t info_at = digest_at - sizeof info;
    if (i >= info_at) {
        return i >= digest_at ? digest[i - digest_at] : info[i - info_at];
    }
    return i < 2 ? (uint8_t)i : 0xff;
}

static int below(const uint8_t *a, const uint8_t *b)
{
    size_t i = 0;
    while (i < KEY_BYTES - 1 && a[i] == b[i]) {
        i++;
    }
    return a[i] < b[i];
}

int verify(const uint8_t modulus[KEY_BYTES], const uint8_t signature[KEY_BYTES],
           const uint8_t digest[DIGEST_BYTES])
{
    static const mg_word e = 65537;
    mg_ctx context;
    mg_word x[WORDS];
    int wrong = 0;

    if (!below(signature, modulus) || mg_from_bytes(x, WORDS, modulus, KEY_BYTES) ||
        mg_init(&context, x, WORDS) || mg_from_bytes(x, WORDS, signature, KEY_BYTES)) {
        return 0;
    }
    mg_modexp_public(x, x, &e, 17, &context);
    for (size_t i = 0; i < KEY_BYTES; i++) {
        const uint8_t byte = (uint8_t)(x[i / sizeof *x] >> 8 * (i % sizeof *x));
        wrong |= byte ^ expected(KEY_BYTES - 1 - i, digest);
    }
    return !wrong;
}
