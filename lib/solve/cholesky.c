/* Cholesky factorisation, column by column, so that the sums do not wait for one another. */
#include "solve/cholesky.h"

#include <math.h>

#include "solve/solve_kernels.h"

bool cholesky_factor(double *matrix, long size)
{
	const struct solve_kernels *kernels = solve_kernels();

	for (long j = 0; j < size; j++) {
		double *top = matrix + j * size, pivot = top[j] - kernels->dot(top, top, j);

		if (!(pivot > 0))
			return false;
		top[j] = sqrt(pivot);

		double reciprocal = 1 / top[j];

		for (long i = j + 1; i < size; i++) {
			double *row = matrix + i * size;

			row[j] = (row[j] - kernels->dot(row, top, j)) * reciprocal;
		}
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
