#include "echo/band_kernels.h"

#include "echo/kalman_simd.h"

static void adapt(struct band_filter *filter, const struct band_signals *signals, long from,
                  long to, struct cell *residual)
{
	long direction = to > from ? 1 : -1;
	const float noise_keep = 0.5f, shrinkage = 0.5f, noise_weight = 1.f;

	FOR_EACH_LANE(lane)
	{
		vfloat noise = l_load(&filter->noise, lane), zero = {0}, mismatch = {0};
		struct prediction predicted = kalman_sweep(filter, signals->ref, from, 0, lane,
		                                           (vcomplex){0}, zero, zero);

		for (long t = from; t != to; t += direction) {
			vcomplex error = c_subtract(c_load(&signals->mic[t], lane), predicted.echo);
			float whole = t >= signals->first_whole && t < signals->end_whole;

			c_store(&residual[t], lane,
			        c_add(error, c_scale(predicted.recent, v_splat(filter->lag))));
			noise = noise_keep * noise + (1 - noise_keep) * c_power(error);

			vfloat inverse =
			        whole / (predicted.variance + noise_weight * noise + TINY_POWER);
			vfloat echo_power = c_power(predicted.echo);
			vfloat along = c_cross(error, predicted.echo).re /
			               (echo_power + 1.f * noise + TINY_POWER);

			mismatch += whole * 0.1f * (-v_pool(along) - mismatch);

			vfloat change = 1.5f * v_max(mismatch - 0.1f, zero);
			vfloat ageing = filter->ageing * echo_power /
			                        (echo_power + 0.f * noise + TINY_POWER) +
			                change * change;

			predicted =
			        kalman_sweep(filter, signals->ref, t, direction, lane,
			                     c_scale(error, inverse), shrinkage * inverse, ageing);
		}
		l_store(&filter->noise, lane, noise);
	}
}

static void apply(const struct band_filter *filter, const struct cell *const *ref, long frames,
                  struct cell *out)
{
	FOR_EACH_LANE(lane)
	{
		for (long t = 0; t < frames; t++) {
			const struct tap *tap = filter->state;
			vcomplex sum = {0};

			for (int s = 0; s < filter->speakers; s++)
				for (long k = 0; k < filter->taps; k++, tap++)
					sum = c_add(sum,
					            c_product(c_load(&tap->weight, lane),
					                      c_load(&ref[s][t + TAPS_AHEAD - k],
					                             lane)));
			c_store(&out[t], lane, sum);
		}
	}
}

/* The evidence is a log-likelihood ratio, pooled over four bands and smoothed both ways. */
static void blend(struct cell *residual, const struct cell *other,
                  const struct band_signals *signals, float margin, struct level *work)
{
	const float keep = margin ? 0.7f : 0.7f, sharpness = margin ? 10.f : 3.f;

	FOR_EACH_LANE(lane)
	{
		vfloat evidence = {0};

		for (long t = 0; t < signals->frames; t++) {
			vfloat ratio = (v_pool(c_power(c_load(&residual[t], lane))) + TINY_POWER) /
			               (v_pool(c_power(c_load(&other[t], lane))) + TINY_POWER);

			if (t >= signals->first_whole && t < signals->end_whole)
				evidence = keep * evidence +
				           (1 - keep) * v_log(v_clamp(ratio, 1e-4f, 1e4f));
			l_store(&work[t], lane, evidence);
		}
		for (long t = signals->frames - 1; t >= 0; t--) {
			vcomplex own = c_load(&residual[t], lane);

			if (t >= signals->first_whole)
				evidence = keep * evidence + (1 - keep) * l_load(&work[t], lane);

			vfloat share =
			        1 / (1 + v_exp(v_clamp(sharpness * (margin - evidence), -30, 30)));

			c_store(&residual[t], lane,
			        c_add(own,
			              c_scale(c_subtract(c_load(&other[t], lane), own), share)));
		}
	}
}

static void add_distance(struct level *out, float keep, float weight, const struct cell *a,
                         const struct cell *b, long frames)
{
	for (long t = 0; t < frames; t++)
		FOR_EACH_LANE(lane)
	l_store(&out[t], lane,
	        keep * l_load(&out[t], lane) +
	                weight * c_power(c_subtract(c_load(&a[t], lane), c_load(&b[t], lane))));
}

static void add_energy(struct level *total, const struct cell *x, long frames)
{
	FOR_EACH_LANE(lane)
	{
		vfloat sum = l_load(total, lane);

		for (long t = 0; t < frames; t++)
			sum += c_power(c_load(&x[t], lane));
		l_store(total, lane, sum);
	}
}

const struct band_kernels KERNEL_TABLE(band_kernels) = {adapt, apply, blend, add_distance,
                                                        add_energy};
