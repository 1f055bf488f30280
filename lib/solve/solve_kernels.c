#include "solve/solve_kernels.h"

#include "core/simd.h"

#define WIDTH (LANES / 2)

static double dot(const double *a, const double *b, long count)
{
	vdouble even = {0}, odd = {0};
	double total = 0;
	long i = 0;

	for (; i + LANES <= count; i += LANES) {
		even += v_load_doubles(a + i) * v_load_doubles(b + i);
		odd += v_load_doubles(a + i + WIDTH) * v_load_doubles(b + i + WIDTH);
	}
	for (int lane = 0; lane < WIDTH; lane++)
		total += even[lane] + odd[lane];
	for (; i < count; i++)
		total += a[i] * b[i];
	return total;
}

static void add_scaled(double *out, const double *x, double gain, long count)
{
	long i = 0;

	for (; i + WIDTH <= count; i += WIDTH)
		v_store_doubles(out + i, v_load_doubles(out + i) + gain * v_load_doubles(x + i));
	for (; i < count; i++)
		out[i] += gain * x[i];
}

static void lattice(double *a, double *b, double gain, long count)
{
	long i = 0;

	for (; i + WIDTH <= count; i += WIDTH) {
		vdouble old_a = v_load_doubles(a + i), old_b = v_load_doubles(b + i);

		v_store_doubles(a + i, old_a + gain * old_b);
		v_store_doubles(b + i, old_b + gain * old_a);
	}
	for (; i < count; i++) {
		double old_a = a[i];

		a[i] += gain * b[i];
		b[i] += gain * old_a;
	}
}

const struct solve_kernels KERNEL_TABLE(solve_kernels) = {dot, add_scaled, lattice};
