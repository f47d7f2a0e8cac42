/* CPU features, named as in Linux's cpuinfo, and the kinds of core that dispatch tells apart. */
#ifndef MG_CPU_H
#define MG_CPU_H

#include "platform.h"

enum {
    MG_CPU_SSE2 = 1 << 0,
    MG_CPU_SSSE3 = 1 << 1,
    MG_CPU_BMI1 = 1 << 2,
    MG_CPU_BMI2 = 1 << 3,
    MG_CPU_ADX = 1 << 4,
    MG_CPU_AVX = 1 << 5,
    MG_CPU_AVX2 = 1 << 6,
    MG_CPU_AVX512F = 1 << 7,
    MG_CPU_AVX512DQ = 1 << 8,
    MG_CPU_AVX512BW = 1 << 9,
    MG_CPU_AVX512VL = 1 << 10,
    MG_CPU_AVX512IFMA = 1 << 11,
    MG_CPU_AVX512VBMI = 1 << 12,
    MG_CPU_AVX512_VBMI2 = 1 << 13,
    MG_CPU_EDSP = 1 << 14,
    MG_CPU_NEON = 1 << 15,
    MG_CPU_ASIMD = 1 << 16,

    MG_CORE_SLOW_MULTIPLIER = 1 << 24 /* AArch64: a 64-bit product blocks the multiplier */
};

INTERNAL uint32_t cpu_features(void);

#endif
