#include "echo/distortion_kernels.h"

#include "echo/complex_simd.h"

SIMD_INLINE vfloat shaped(vfloat x, const struct curve *curve)
{
	vfloat out = curve->gain * x, zero = {0};

	for (const struct bend *bend = curve->bends; bend < curve->bends + curve->count; bend++)
		out += bend->upper_slope * v_max(x - bend->knee, zero) +
		       bend->lower_slope * v_min(x + bend->knee, zero);
	return out;
}

static void shape(float *out, const float *x, long count, const struct curve *curve)
{
	long n = 0;

	for (; n + LANES <= count; n += LANES)
		v_store(out + n, shaped(v_load(x + n), curve));
	for (; n < count; n++)
		out[n] = shaped(v_splat(x[n]), curve)[0];
}

static void add_equations(struct bend_equations *equations, const struct cell *mic,
                          const struct cell *echo, struct cell *const *bend_echoes, int bends,
                          long frames)
{
	FOR_EACH_LANE (lane) {
		/* The residual is handled as one more bend, the last. */
		vfloat products[MAX_BENDS + 1][MAX_BENDS + 1] = {0}, echo_energy = {0}, noise = {0};
		vcomplex with_echo[MAX_BENDS + 1] = {0}, column[MAX_BENDS + 1];

		for (long t = 0; t < frames; t++) {
			vcomplex estimate = c_load(&echo[t], lane);

			column[bends] = c_subtract(c_load(&mic[t], lane), estimate);
			noise = 0.7f * noise + v_pool(c_power(column[bends]));

			vfloat weight = 1 / v_sqrt(noise + 1e-3f * c_power(estimate) + TINY_POWER);

			estimate = c_scale(estimate, weight);
			echo_energy += c_power(estimate);
			for (int i = 0; i <= bends; i++) {
				column[i] = c_scale(i < bends ? c_load(&bend_echoes[i][t], lane)
				                              : column[i],
				                    weight);
				with_echo[i] = c_add(with_echo[i], c_cross(column[i], estimate));
				for (int j = 0; j <= i; j++)
					products[i][j] += c_cross(column[i], column[j]).re;
			}
		}
		for (int i = 0; i <= bends; i++) {
			for (int j = 0; j <= i; j++) {
				double *to = i < bends   ? &equations->matrix[i][j]
				             : j < bends ? &equations->right[j]
				                         : &equations->residual;

				*to += v_sum(products[i][j] -
				             c_cross(with_echo[i], with_echo[j]).re /
				                     (echo_energy + 1e-6f));
			}
		}
	}
}

const struct distortion_kernels KERNEL_TABLE(distortion_kernels) = {shape, add_equations};
