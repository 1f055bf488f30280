#include "align/delay_kernels.h"

#include <complex.h>

#include "core/simd.h"

static void add_decimated(float *out, long count, const float *x, long factor, const float *taps,
                          long tap_count, float gain)
{
	for (long n = 0; n < count; n++, x += factor) {
		vfloat sum = {0};

		for (long k = 0; k < tap_count; k += LANES)
			sum += v_load(taps + k) * v_load(x + k);
		out[n] += gain * v_sum(sum);
	}
}

static void whiten(struct spectrum bins, const float *weight, long count)
{
	for (long k = 0; k < count; k += LANES) {
		vfloat re = v_load(bins.re + k), im = v_load(bins.im + k);
		vfloat gain = v_load(weight + k) / v_sqrt(re * re + im * im + 1e-30f);

		v_store(bins.re + k, gain * re);
		v_store(bins.im + k, gain * im);
	}
}

static void rotate(struct spectrum bins, long count, double angle)
{
	double complex step = cexp(I * angle), phasor = 1;
	vfloat cosine = {0}, sine = {0};

	for (int lane = 0; lane < LANES; lane++, phasor *= step) {
		cosine[lane] = (float)creal(phasor);
		sine[lane] = (float)cimag(phasor);
	}
	for (long k = 0; k < count; k += LANES) {
		vfloat re = v_load(bins.re + k), im = v_load(bins.im + k);
		vfloat next = cosine * (float)creal(phasor) - sine * (float)cimag(phasor);

		v_store(bins.re + k, re * cosine - im * sine);
		v_store(bins.im + k, re * sine + im * cosine);
		sine = sine * (float)creal(phasor) + cosine * (float)cimag(phasor);
		cosine = next;
	}
}

static float accumulate(struct search_frame *sum, float keep, const struct search_frame *mic,
                        const struct search_frame *ref, long frames)
{
	vfloat energy = {0};

	for (int k = 0; k < SEARCH_BINS; k += LANES) {
		vfloat re = keep * v_load(sum->re + k), im = keep * v_load(sum->im + k);

		for (long i = 0; i < frames; i++) {
			vfloat mic_re = v_load(mic[i].re + k), mic_im = v_load(mic[i].im + k);
			vfloat ref_re = v_load(ref[i].re + k), ref_im = v_load(ref[i].im + k);

			re += mic_re * ref_re + mic_im * ref_im;
			im += mic_im * ref_re - mic_re * ref_im;
		}
		v_store(sum->re + k, re);
		v_store(sum->im + k, im);
		energy += re * re + im * im;
	}
	return v_sum(energy);
}

const struct delay_kernels KERNEL_TABLE(delay_kernels) = {add_decimated, whiten, rotate,
                                                          accumulate};
