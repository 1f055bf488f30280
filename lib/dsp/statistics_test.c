#include "dsp/statistics.h"

#include "core/testing.h"

TEST(the_median_of_an_even_count_lies_between_two)
{
	ck_assert_double_eq(median((double[]){9, 1, 4}, 3), 4);
	ck_assert_double_eq(median((double[]){9, 1, 4, 2}, 4), 3);
}

TEST(a_line_far_from_the_origin_is_exact_and_follows_the_weights)
{
	struct line_sums sums = {0};

	for (int i = 0; i < 10; i++)
		line_add(&sums, 1e9 + i, 2 * i, 1 + i);
	line_add(&sums, 0, 1000, 0);
	ck_assert_double_eq_tol(line_fit(&sums).slope, 2, 1e-6);
	ck_assert_double_eq_tol(line_fit(&sums).intercept / 2e9, -1, 1e-6);
}

TEST(a_quantile_has_its_share_before_it)
{
	ck_assert(quantile((double[]){5, 1, 4, 2, 3}, 5, 0.4) == 3);
	ck_assert(quantile((double[]){7}, 1, 0.99) == 7);
}
