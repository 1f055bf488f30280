/*
 * KissFFT gathers its input with strides that leave the cache, and computes a sine for every
 * point. So a long transform is made of short ones, by the four-step method (Bailey 1990): the
 * points form a matrix, whose columns are transformed, turned and transposed, and transformed
 * again.
 */
#include "dsp/fft_backend.h"

#include <complex.h>
#include <kiss_fft.h>
#include <stdlib.h>

#include "core/memory.h"
#include "core/numeric.h"

#define MAX_WHOLE_POINTS 65536

/* Columns handled together: two cache lines of each row. */
#define STRIP 16

/* Keeps the columns of a strip out of each other's cache sets. */
#define PADDING 8

struct plan {
	long rows, columns;        /* one column if the transform is not split */
	kiss_fft_cfg down, across; /* of `rows` and of `columns` points */
	kiss_fft_cpx *strip, *done;
};

void *fft_backend_create(long points)
{
	struct plan *plan = memory_alloc(1, sizeof *plan);
	long columns = 1;

	while (points > MAX_WHOLE_POINTS && 4 * columns * columns <= points &&
	       points % (4 * columns * STRIP) == 0)
		columns *= 4;
	plan->columns = columns < STRIP ? 1 : columns;
	plan->rows = points / plan->columns;
	plan->down = memory_require(kiss_fft_alloc((int)plan->rows, 0, NULL, NULL));
	if (plan->columns > 1) {
		long room = STRIP * (max_long(plan->rows, columns) + PADDING);

		plan->across = memory_require(kiss_fft_alloc((int)columns, 0, NULL, NULL));
		plan->strip = memory_alloc(room, sizeof *plan->strip);
		plan->done = memory_alloc(room, sizeof *plan->done);
	}
	return plan;
}

/* Leaves the transforms of a strip of columns in plan->done, `height + PADDING` apart. */
static void transform_strip(struct plan *plan, kiss_fft_cfg cfg, const kiss_fft_cpx *from,
                            long height, long width)
{
	long pitch = height + PADDING;

	for (long row = 0; row < height; row++)
		for (long i = 0; i < STRIP; i++)
			plan->strip[i * pitch + row] = from[row * width + i];
	for (long i = 0; i < STRIP; i++)
		kiss_fft(cfg, plan->strip + i * pitch, plan->done + i * pitch);
}

/* to[k] = from[k] exp(j k radians), for a multiple of 4 points. */
static void turn(kiss_fft_cpx *to, const kiss_fft_cpx *from, long count, double radians)
{
	double complex step = cexp(I * radians), leap = cexp(4 * I * radians), phasor = 1;
	double re[4], im[4];

	for (int i = 0; i < 4; i++, phasor *= step) {
		re[i] = creal(phasor);
		im[i] = cimag(phasor);
	}
	for (long k = 0; k < count; k += 4) {
		for (int i = 0; i < 4; i++) {
			double next = re[i] * creal(leap) - im[i] * cimag(leap);

			to[k + i].r = (float)(from[k + i].r * re[i] - from[k + i].i * im[i]);
			to[k + i].i = (float)(from[k + i].r * im[i] + from[k + i].i * re[i]);
			im[i] = re[i] * cimag(leap) + im[i] * creal(leap);
			re[i] = next;
		}
	}
}

static void run_split(struct plan *plan, const kiss_fft_cpx *in, kiss_fft_cpx *out)
{
	long rows = plan->rows, columns = plan->columns;
	double radians = -2 * M_PI / (double)(rows * columns);

	for (long first = 0; first < columns; first += STRIP) {
		transform_strip(plan, plan->down, in + first, rows, columns);
		for (long i = 0; i < STRIP; i++)
			turn(out + (first + i) * rows, plan->done + i * (rows + PADDING), rows,
			     radians * (double)(first + i));
	}
	for (long first = 0; first < rows; first += STRIP) {
		transform_strip(plan, plan->across, out + first, columns, rows);
		for (long k = 0; k < columns; k++)
			for (long i = 0; i < STRIP; i++)
				out[k * rows + first + i] = plan->done[i * (columns + PADDING) + k];
	}
}

void fft_backend_run(void *opaque, const float *in, float *out)
{
	struct plan *plan = opaque;

	if (plan->columns > 1)
		run_split(plan, (const kiss_fft_cpx *)in, (kiss_fft_cpx *)out);
	else
		kiss_fft(plan->down, (const kiss_fft_cpx *)in, (kiss_fft_cpx *)out);
}

void fft_backend_destroy(void *opaque)
{
	struct plan *plan = opaque;

	kiss_fft_free(plan->down);
	kiss_fft_free(plan->across);
	free(plan->strip);
	free(plan->done);
	free(plan);
}
