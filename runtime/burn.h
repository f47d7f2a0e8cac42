/* Leaving no secret behind. A public function hands its secrets to a NOINLINE function, which may
 * spill them anywhere in its frames, and then zeroes the stack that those could have reached. */
#ifndef MG_BURN_H
#define MG_BURN_H

#include "platform.h"

#include <string.h>

static inline void wipe(void *memory, size_t bytes)
{
#if GNU_C
    memset(memory, 0, bytes);
    __asm__ __volatile__("" : : "r"(memory) : "memory");
#else
    void *(*const volatile unknown)(void *, int, size_t) = memset;
    unknown(memory, 0, bytes);
#endif
}

/* Compilers leave a few bytes of padding at the top of a TEMPORARY. Pushing zeros covers them. */
#if GNU_C && defined(__x86_64__)
#define PUSH_ZEROS ".rept 12\n pushq $0\n .endr\n add $96, %%rsp"
#elif GNU_C && defined(__i386__)
#define PUSH_ZEROS ".rept 24\n pushl $0\n .endr\n add $96, %%esp"
#elif GNU_C && defined(__aarch64__)
#define PUSH_ZEROS ".rept 3\n stp xzr, xzr, [sp, #-16]!\n .endr\n add sp, sp, #48"
#elif GNU_C && defined(__arm__)
#define PUSH_ZEROS ".rept 4\n push {%0}\n .endr\n add sp, #16"
#endif

#if defined(PUSH_ZEROS) && defined(__arm__)
#define COVER_PADDING() __asm__ __volatile__(PUSH_ZEROS : : "l"(0) : "memory")
#elif defined(PUSH_ZEROS)
#define COVER_PADDING() __asm__ __volatile__(PUSH_ZEROS : : : "memory", "cc")
#else
#define COVER_PADDING() ((void)0)
#endif

/* Zero that many words below this function's frame. Were the number a known constant, the
 * compiler would move the array into the frame, above the secrets. */
#define WIPE_BELOW(words)                                       \
    do {                                                        \
        COVER_PADDING();                                        \
        const size_t depth_ = (size_t)opaque((mg_word)(words)); \
        TEMPORARY(dead_, depth_);                               \
        wipe(dead_, depth_ * sizeof(mg_word));                  \
    } while (0)

/* Room for the spills and saved registers of the C between a public function and a kernel. */
#if !defined(__OPTIMIZE__)
#define FRAME_WORDS (2048 / sizeof(mg_word))
#elif defined(__arm__)
#define FRAME_WORDS (448 / sizeof(mg_word))
#else
#define FRAME_WORDS (1024 / sizeof(mg_word))
#endif

/* After calls whose TEMPORARY arrays and kernels took `words` of stack. */
#define BURN_STACK(words)                  \
    do {                                   \
        clear_registers();                 \
        WIPE_BELOW((words) + FRAME_WORDS); \
    } while (0)

#endif
