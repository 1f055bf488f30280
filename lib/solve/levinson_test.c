#include "solve/levinson.h"

#include <math.h>
#include <stdlib.h>

#include "core/testing.h"

#define MAX_SIZE 53

KERNEL_TEST(levinson_recovers_a_known_solution)
{
	for (long size = 1; size <= MAX_SIZE; size += 13) {
		const float *want = test_noise(size, 1, 1);
		double column[MAX_SIZE], target[MAX_SIZE] = {0}, got[MAX_SIZE];

		for (long lag = 0; lag < size; lag++)
			column[lag] = 3 * pow(0.9, (double)lag) * cos(0.7 * (double)lag);
		for (long i = 0; i < size; i++)
			for (long j = 0; j < size; j++)
				target[i] += column[labs(i - j)] * want[j];
		ck_assert_int_eq(levinson_solve(column, target, size, got), size);
		for (long i = 0; i < size; i++)
			ck_assert_double_eq_tol(got[i], want[i], 1e-10);
	}
}

TEST(levinson_stops_where_the_matrix_turns_singular)
{
	double got[3];

	ck_assert_int_eq(levinson_solve((double[]){2, 2, 2}, (double[]){4, 4, 4}, 3, got), 1);
	ck_assert(got[0] == 2 && got[1] == 0 && got[2] == 0);
	ck_assert_int_eq(levinson_solve((double[]){0, 0, 0}, (double[]){4, 4, 4}, 3, got), 0);
}
