/* Cholesky factorisation, row by row, so that every sum runs along two rows. */
#include "solve/cholesky.h"

#include <math.h>

#include "solve/solve_kernels.h"

bool cholesky_factor(double *matrix, long size)
{
	const struct solve_kernels *kernels = solve_kernels();

	for (long i = 0; i < size; i++) {
		double *row = matrix + i * size;

		for (long j = 0; j < i; j++) {
			const double *above = matrix + j * size;

			row[j] = (row[j] - kernels->dot(row, above, j)) / above[j];
		}

		double pivot = row[i] - kernels->dot(row, row, i);

		if (!(pivot > 0))
			return false;
		row[i] = sqrt(pivot);
	}
	return true;
}

void cholesky_forward(const double *factor, long size, double *vector)
{
	const struct solve_kernels *kernels = solve_kernels();

	for (long i = 0; i < size; i++) {
		const double *row = factor + i * size;

		vector[i] = (vector[i] - kernels->dot(row, vector, i)) / row[i];
	}
}

void cholesky_solve(const double *factor, long size, double *vector)
{
	const struct solve_kernels *kernels = solve_kernels();

	cholesky_forward(factor, size, vector);
	for (long i = size - 1; i >= 0; i--) {
		const double *row = factor + i * size;

		vector[i] /= row[i];
		kernels->add_scaled(vector, row, -vector[i], i);
	}
}
