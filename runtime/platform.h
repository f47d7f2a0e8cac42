/* What the library needs beyond C99, for each compiler. */
#ifndef MG_PLATFORM_H
#define MG_PLATFORM_H

#include "montgen.h"

/* Functions that one file of the library offers to the others. montgen.c makes them static. */
#ifndef INTERNAL
#define INTERNAL extern
#endif

#if defined(__GNUC__) || defined(__clang__)
#define GNU_C 1
#define NOINLINE __attribute__((noinline))
#define MAYBE_UNUSED __attribute__((unused))
#else
#define GNU_C 0
#define MAYBE_UNUSED
#if defined(_MSC_VER)
#define NOINLINE __declspec(noinline)
#else
#define NOINLINE
#endif
#endif

/* An array on the stack, until the function returns. Its length follows the modulus in use and
 * not MG_MAX_BITS, so that a large limit costs small moduli nothing. */
#if GNU_C
#define TEMPORARY(name, words) mg_word *const name = __builtin_alloca((words) * sizeof(mg_word))
#elif defined(_MSC_VER)
#include <malloc.h>
#define TEMPORARY(name, words) mg_word *const name = _alloca((words) * sizeof(mg_word))
#else
#define TEMPORARY(name, words) mg_word name[words]
#endif

/* Room for the spills and saved registers of the C between a public function and a kernel. */
#if defined(__OPTIMIZE__)
#define FRAME_WORDS 96
#else
#define FRAME_WORDS 256
#endif

/* Zero the stack that calls from this function have used: their frames, and `words` more.
 * So a public function hands its secrets to a NOINLINE function, and then calls this. */
#define BURN_STACK(words)                            \
    do {                                             \
        const size_t depth_ = (words) + FRAME_WORDS; \
        TEMPORARY(dead_, depth_);                    \
        mg_wipe(dead_, depth_ * sizeof(mg_word));    \
    } while (0)

/* MemorySanitizer does not see what assembly writes. */
#if defined(__has_feature)
#if __has_feature(memory_sanitizer)
#include <sanitizer/msan_interface.h>
#define WRITTEN(array, words) __msan_unpoison(array, (words) * sizeof(mg_word))
#endif
#endif
#ifndef WRITTEN
#define WRITTEN(array, words) ((void)0)
#endif

/* The same word, but the compiler forgets what it knew: a mask cannot become a branch. */
static inline mg_word opaque(mg_word x)
{
#if GNU_C
    __asm__("" : "+r"(x));
    return x;
#else
    volatile mg_word copy = x;
    return copy;
#endif
}

/* All ones if the bit is 1, and zero if it is 0. */
static inline mg_word mask_of(mg_word bit)
{
    return opaque(0 - bit);
}

/* All ones if x is zero, and zero otherwise. */
static inline mg_word mask_if_zero(mg_word x)
{
    return mask_of((~x & (x - 1)) >> (MG_WORD_BITS - 1));
}

#endif
