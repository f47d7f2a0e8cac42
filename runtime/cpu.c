/* What this CPU can run. -DMG_CPU_FEATURES=... gives the answer instead of asking. */
#include "cpu.h"

#if defined(MG_CPU_FEATURES)

INTERNAL uint32_t cpu_features(void)
{
    return MG_CPU_FEATURES;
}

#else

/* The bit if the condition holds. */
static inline MAYBE_UNUSED uint32_t bit_if(unsigned long condition, uint32_t bit)
{
    return condition ? bit : 0;
}

#if (defined(__x86_64__) || defined(__i386__) || defined(_M_X64) || defined(_M_IX86)) && \
    !defined(_M_ARM64EC) && (GNU_C || defined(_MSC_VER))
#define ASKS_THE_CPU

enum { EAX, EBX, ECX, EDX };

#if GNU_C
static void cpuid(uint32_t leaf, uint32_t out[4])
{
    __asm__("cpuid"
            : "=a"(out[EAX]), "=b"(out[EBX]), "=c"(out[ECX]), "=d"(out[EDX])
            : "a"(leaf), "c"(0));
}

/* Volatile, so that it is never hoisted above the test that makes it legal. */
static uint32_t saved_state(void)
{
    uint32_t low = 0;
    uint32_t high = 0;
    __asm__ __volatile__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}
#else
#include <intrin.h>

static void cpuid(uint32_t leaf, uint32_t out[4])
{
    __cpuidex((int *)out, (int)leaf, 0);
}

static uint32_t saved_state(void)
{
    return (uint32_t)_xgetbv(0);
}
#endif

/* Vector features count only if the system saves their registers. */
static uint32_t detect_features(void)
{
    uint32_t highest[4];
    uint32_t one[4];
    uint32_t seven[4] = {0};

    cpuid(0, highest);
    cpuid(1, one);
    if (highest[EAX] >= 7) {
        cpuid(7, seven);
    }
    const uint32_t state = one[ECX] & 1U << 27 ? saved_state() : 0; /* OSXSAVE */
    uint32_t features = bit_if(one[EDX] & 1U << 26, MG_CPU_SSE2) |
                        bit_if(one[ECX] & 1U << 9, MG_CPU_SSSE3) |
                        bit_if(seven[EBX] & 1U << 3, MG_CPU_BMI1) |
                        bit_if(seven[EBX] & 1U << 8, MG_CPU_BMI2) |
                        bit_if(seven[EBX] & 1U << 19, MG_CPU_ADX);
    if ((state & 0x06) != 0x06 || !(one[ECX] & 1U << 28)) {
        return features;
    }
    features |= MG_CPU_AVX | bit_if(seven[EBX] & 1U << 5, MG_CPU_AVX2);
    if ((state & 0xe0) != 0xe0 || !(seven[EBX] & 1U << 16)) {
        return features;
    }
    return features | MG_CPU_AVX512F | bit_if(seven[EBX] & 1U << 17, MG_CPU_AVX512DQ) |
           bit_if(seven[EBX] & 1U << 21, MG_CPU_AVX512IFMA) |
           bit_if(seven[EBX] & 1U << 30, MG_CPU_AVX512BW) |
           bit_if(seven[EBX] & 1U << 31, MG_CPU_AVX512VL) |
           bit_if(seven[ECX] & 1U << 1, MG_CPU_AVX512VBMI) |
           bit_if(seven[ECX] & 1U << 6, MG_CPU_AVX512_VBMI2);
}

#elif defined(__linux__) && defined(__arm__)
#define ASKS_THE_CPU
#include <sys/auxv.h>

static uint32_t detect_features(void)
{
    const unsigned long hwcap = getauxval(AT_HWCAP);
    return bit_if(hwcap & 1U << 7, MG_CPU_EDSP) | bit_if(hwcap & 1U << 12, MG_CPU_NEON);
}

#elif defined(__linux__) && defined(__aarch64__) && GNU_C
#define ASKS_THE_CPU
#include <sys/auxv.h>

static uint32_t core_kind(uint64_t midr)
{
    switch (midr & 0xff00fff0) { /* implementer and part */
    case 0x4100d030:             /* Cortex-A53 */
    case 0x4100d050:             /* Cortex-A55 */
    case 0x4100d070:             /* Cortex-A57 */
    case 0x4100d080:             /* Cortex-A72 */
    case 0x4100d0b0:             /* Cortex-A76 */
    case 0x4100d0c0:             /* Neoverse N1 */
    case 0x4100d460:             /* Cortex-A510 */
        return MG_CORE_SLOW_MULTIPLIER;
    default:
        return 0;
    }
}

/* With HWCAP_CPUID, Linux answers a read of MIDR_EL1 for the core that the thread is on. */
static uint32_t detect_features(void)
{
    const unsigned long hwcap = getauxval(AT_HWCAP);
    uint64_t midr = 0;
    if (hwcap & 1U << 11) {
        __asm__ __volatile__("mrs %0, midr_el1" : "=r"(midr));
    }
    return bit_if(hwcap & 1U << 1, MG_CPU_ASIMD) | core_kind(midr);
}

#endif

#ifdef ASKS_THE_CPU

/* Threads may race to fill the cache. Any of their answers is safe, and a word does not tear. */
INTERNAL uint32_t cpu_features(void)
{
    static volatile uint32_t cache;
    const uint32_t known = 1U << 31;
#if GNU_C
    uint32_t features = __atomic_load_n(&cache, __ATOMIC_RELAXED);
    if (!features) {
        features = known | detect_features();
        __atomic_store_n(&cache, features, __ATOMIC_RELAXED);
    }
    return features;
#else
    if (!cache) {
        cache = known | detect_features();
    }
    return cache;
#endif
}

#else

/* With no system to ask, trust what the compiler was told. */
INTERNAL uint32_t cpu_features(void)
{
    uint32_t features = 0;
#if defined(__ARM_FEATURE_DSP)
    features |= MG_CPU_EDSP;
#endif
#if defined(__ARM_NEON) || defined(_M_ARM64)
    features |= MG_WORD_BITS == 64 ? MG_CPU_ASIMD : MG_CPU_NEON;
#endif
    return features;
}

#endif
#endif
