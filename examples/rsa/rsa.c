/* The raw RSA private operation:  rsa KEY.der < block > result
 * The key is PKCS #1, as from `openssl rsa -traditional -outform DER`. The block is as long as n.
 * A real protocol must add padding, and should add blinding. */
#include "montgen.h"

#include <stdio.h>
#include <stdlib.h>

enum { VERSION, N, E, D, P, Q, DP, DQ, QINV, FIELDS };
enum { MAX_BYTES = 2 * MG_MAX_BITS / 8 };

typedef struct {
    const uint8_t *bytes;
    size_t length;
} span;

static void fail(const char *reason)
{
    (void)fprintf(stderr, "rsa: %s\n", reason);
    exit(1);
}

static void check(int status)
{
    if (status != MG_OK) {
        fail(mg_strerror(status));
    }
}

/* Take one DER value off the front of `input`. */
static span take(span *input, uint8_t tag)
{
    if (input->length < 2 || input->bytes[0] != tag || input->bytes[1] > 0x82) {
        fail("the key is not PKCS #1 in DER");
    }
    const size_t header = input->bytes[1] < 0x80 ? 2 : input->bytes[1] - 0x7eU;
    size_t length = header == 2 ? input->bytes[1] : 0;
    for (size_t i = 2; i < header && i < input->length; i++) {
        length = length << 8 | input->bytes[i];
    }
    if (header + length > input->length) {
        fail("the key is cut short, or too long for this drop");
    }
    const span value = {input->bytes + header, length};
    *input = (span){value.bytes + length, input->length - header - length};
    return value;
}

/* Returns the length of n in bytes. */
static size_t load_key(mg_rsa *key, const char *path)
{
    uint8_t der[5 * MAX_BYTES];
    mg_word part[FIELDS][MG_MAX_WORDS];
    span field[FIELDS];
    uint64_t e = 0;
    FILE *file = fopen(path, "rb");
    if (!file) {
        fail("cannot open the key");
    }
    span input = {der, fread(der, 1, sizeof der, file)};
    (void)fclose(file);

    input = take(&input, 0x30);
    for (int i = 0; i < FIELDS; i++) {
        field[i] = take(&input, 0x02);
        if (i >= P) {
            check(mg_from_bytes(part[i], MG_MAX_WORDS, field[i].bytes, field[i].length));
        }
    }
    for (size_t i = 0; i < field[E].length; i++) {
        e = e << 8 | field[E].bytes[i];
    }
    check(mg_rsa_init(key, part[P], part[Q], part[DP], part[DQ], part[QINV], MG_MAX_WORDS, e));

    const size_t length = field[N].length - (field[N].length > 0 && field[N].bytes[0] == 0);
    mg_wipe(der, sizeof der);
    mg_wipe(part, sizeof part);
    return length;
}

int main(int argc, char **argv)
{
    mg_rsa key;
    mg_word x[2 * MG_MAX_WORDS];
    const size_t words = sizeof x / sizeof *x;
    uint8_t block[MAX_BYTES + 1];

    if (argc != 2) {
        fail("usage: rsa KEY.der < block > result");
    }
    const size_t length = load_key(&key, argv[1]);
    if (fread(block, 1, sizeof block, stdin) != length) {
        fail("the block must be as long as the modulus");
    }
    check(mg_from_bytes(x, words, block, length));
    check(mg_rsa_private(x, x, &key));
    check(mg_to_bytes(block, length, x, words));
    mg_wipe(&key, sizeof key);
    return fwrite(block, 1, length, stdout) != length;
}
