/* Double-precision vector kernels for the direct solvers. Any length and alignment will do. */
#ifndef SOLVE_SOLVE_KERNELS_H
#define SOLVE_SOLVE_KERNELS_H

#include "core/cpu.h"

struct solve_kernels {
	double (*dot)(const double *a, const double *b, long count);
	/* out += gain x */
	void (*add_scaled)(double *out, const double *x, double gain, long count);
	/* a += gain b and b += gain a, both at once */
	void (*lattice)(double *a, double *b, double gain, long count);
};

DECLARE_KERNELS(solve_kernels);

#endif
