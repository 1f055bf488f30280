#include "solve/cholesky.h"

#include "core/testing.h"

KERNEL_TEST(cholesky_recovers_a_known_solution)
{
	for (long size = 1; size < 40; size += 6) {
		const float *root = test_noise(size * size, 1, 1), *want = test_noise(size, 1, 2);
		double *matrix = arena_doubles(&test_arena, size * size);
		double *vector = arena_doubles(&test_arena, size);

		for (long i = 0; i < size * size; i++) {
			long row = i / size, column = i % size;

			matrix[i] = row == column;
			for (long k = 0; k < size; k++)
				matrix[i] += (double)root[row * size + k] * root[column * size + k];
			vector[row] += matrix[i] * want[column];
		}
		ck_assert(cholesky_factor(matrix, size));
		cholesky_solve(matrix, size, vector);
		for (long i = 0; i < size; i++)
			ck_assert_double_eq_tol(vector[i], want[i], 1e-11);
	}
}

TEST(cholesky_refuses_a_singular_matrix)
{
	ck_assert(!cholesky_factor((double[]){1, 2, 2, 4}, 2));
}
