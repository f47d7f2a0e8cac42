/* How secrets end: wiped, or made public on purpose. */
#include "internal.h"

#include <string.h>

void mg_wipe(void *memory, size_t bytes)
{
#if GNU_C
    if (bytes != 0) {
        memset(memory, 0, bytes);
        __asm__ __volatile__("" : : "r"(memory) : "memory");
    }
#else
    volatile unsigned char *byte = memory;
    while (bytes-- > 0) {
        *byte++ = 0;
    }
#endif
}

/* Statuses and the bit length of a modulus pass through here, and nothing else does. A checker
 * defines MG_DECLASSIFY(address, bytes), as VALGRIND_MAKE_MEM_DEFINED for one. */
INTERNAL mg_word declassify(mg_word x)
{
#ifdef MG_DECLASSIFY
    MG_DECLASSIFY(&x, sizeof x);
#endif
    return opaque(x);
}
