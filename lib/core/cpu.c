#include "core/cpu.h"

#include <string.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#elif defined(__aarch64__)
#include <fpu_control.h>
#endif

static const char *const level_names[] = {"baseline", "avx2", "avx512"};
static enum cpu_level chosen_level;

static enum cpu_level best_level(void)
{
#ifdef __x86_64__
	__builtin_cpu_init();
	if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
		return CPU_AVX512;
	if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
		return CPU_AVX2;
#endif
	return CPU_BASELINE;
}

__attribute__((constructor)) static void choose_best_level(void)
{
	chosen_level = best_level();
}

enum cpu_level cpu_level(void)
{
	return chosen_level;
}

const char *cpu_level_name(enum cpu_level level)
{
	return level_names[level];
}

void cpu_cap(enum cpu_level level)
{
	chosen_level = level < best_level() ? level : best_level();
}

int cpu_cap_by_name(const char *name, struct error *error)
{
	for (enum cpu_level level = CPU_BASELINE; level <= CPU_AVX512; level++) {
		if (strcmp(name, level_names[level]) == 0) {
			cpu_cap(level);
			return 0;
		}
	}
	return error_set(error, "'%s' is not baseline, avx2 or avx512", name);
}

void cpu_flush_denormals(void)
{
#ifdef __x86_64__
	_mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#elif defined(__aarch64__)
	const fpu_control_t flush_to_zero = 1u << 24;
	fpu_control_t control;

	_FPU_GETCW(control);
	_FPU_SETCW(control | flush_to_zero);
#endif
}
