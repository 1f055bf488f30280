/*
 * Run-time choice of vector kernels.
 *
 * A file NAME_kernels.c is compiled once for each level. It holds static functions written with
 * core/simd.h and ends with
 *
 *	const struct NAME_kernels KERNEL_TABLE(NAME_kernels) = { ... };
 *
 * Its header declares the struct and then DECLARE_KERNELS(NAME_kernels), after which
 * NAME_kernels() returns the table for this processor.
 */
#ifndef CORE_CPU_H
#define CORE_CPU_H

#include "core/error.h"

enum cpu_level {
	CPU_BASELINE,
	CPU_AVX2,
	CPU_AVX512,
};

/* Floats in the widest vector. Arrays padded to a multiple of this need no scalar tail. */
#define MAX_LANES 16

/* The best level that the processor has and the cap allows. */
enum cpu_level cpu_level(void);
const char *cpu_level_name(enum cpu_level level);
void cpu_cap(enum cpu_level level);
int cpu_cap_by_name(const char *name, struct error *error);

/* For the calling thread. Denormals would make decaying filters many times slower. */
void cpu_flush_denormals(void);

#ifdef __x86_64__
#define CPU_LEVELS (CPU_AVX512 + 1)
#define DECLARE_KERNELS(name)                                                                      \
	extern const struct name name##_baseline, name##_avx2, name##_avx512;                      \
	static inline const struct name *name(void)                                                \
	{                                                                                          \
		enum cpu_level level = cpu_level();                                                \
		return level == CPU_AVX512 ? &name##_avx512                                        \
		       : level == CPU_AVX2 ? &name##_avx2                                          \
		                           : &name##_baseline;                                     \
	}                                                                                          \
	struct name
#else
#define CPU_LEVELS 1
#define DECLARE_KERNELS(name)                                                                      \
	extern const struct name name##_baseline;                                                  \
	static inline const struct name *name(void)                                                \
	{                                                                                          \
		return &name##_baseline;                                                           \
	}                                                                                          \
	struct name
#endif

#define KERNEL_PASTE(name, level) name##_##level
#define KERNEL_EXPAND(name, level) KERNEL_PASTE(name, level)
#define KERNEL_TABLE(name) KERNEL_EXPAND(name, KERNEL_LEVEL)

#endif
