/* Levinson's recursion for a general right-hand side. */
#include "solve/levinson.h"

#include <string.h>

#include "core/memory.h"
#include "solve/solve_kernels.h"

long levinson_solve(const double *column, const double *target, long size, double *solution)
{
	const struct solve_kernels *kernels = solve_kernels();
	struct arena arena = {0};
	double *predictor = arena_doubles(&arena, size);
	/* These two are kept reversed and grow towards the front, so all loops run forwards. */
	double *backward = arena_doubles(&arena, size) + size - 1;
	double *lags = arena_doubles(&arena, size) + size - 1;
	double error_power = column[0];
	long order = 0;

	memset(solution, 0, size * sizeof *solution);
	predictor[0] = backward[0] = 1;
	for (; order < size; order++) {
		lags[-order] = column[order];

		double reflection = -kernels->dot(predictor, lags - order, order) / error_power;

		error_power *= 1 - reflection * reflection;
		if (!(error_power > 0))
			break;
		kernels->lattice(predictor, backward - order, reflection, order + 1);

		double miss = target[order] - kernels->dot(solution, lags - order, order);

		kernels->add_scaled(solution, backward - order, miss / error_power, order + 1);
	}
	arena_free(&arena);
	return order;
}
