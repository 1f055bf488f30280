/* Window shapes, as functions of a position that runs from -1 to 1 and peaks at 0. */
#ifndef DSP_WINDOW_H
#define DSP_WINDOW_H

double window_hann(double position);
double window_kaiser(double position, double beta);

/* Fills in the root of a Hann window, whose squares add to 1 at half overlap. */
void window_fill_sine(float *window, long count);

/* sin(pi x) / (pi x) */
double sinc(double x);

/* The position of the middle of sample `index` in a window of `count` samples. */
static inline double window_position(long index, long count)
{
	return (double)(2 * index + 1) / (double)count - 1;
}

#endif
