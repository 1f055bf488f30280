/* liquid-dsp's RLS filter, for one channel. SIZE is the number of taps. */
#include "driver.h"

#include <liquid/liquid.h>
#include <math.h>

/* liquid-dsp marks its RLS filter as deprecated. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define STEP_FRAMES 100

/* Its default of 0.99 overflows within seconds, and arithmetic on NaN is no fair measure. */
#define FORGETTING 0.9999f

static void step(void *filter, const short *reference, short *input)
{
	for (int i = 0; i < STEP_FRAMES; i++) {
		float wanted = input[i] / 32768.0f, estimate;

		eqrls_rrrf_push(filter, reference[i] / 32768.0f);
		eqrls_rrrf_execute(filter, &estimate);
		eqrls_rrrf_step(filter, wanted, estimate);
		input[i] = (short)(32767 * fminf(fmaxf(wanted - estimate, -1), 1));
	}
}

int main(int argc, char **argv)
{
	struct driver driver = driver_open(argc, argv);
	eqrls_rrrf filter = eqrls_rrrf_create(NULL, driver.size);

	eqrls_rrrf_set_bw(filter, FORGETTING);
	return driver_run(&driver, STEP_FRAMES, step, filter);
}
