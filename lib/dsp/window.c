#include "dsp/window.h"

#include <math.h>

double window_hann(double position)
{
	return fabs(position) < 1 ? 0.5 + 0.5 * cos(M_PI * position) : 0;
}

void window_fill_sine(float *window, long count)
{
	for (long n = 0; n < count; n++)
		window[n] = (float)sqrt(window_hann(window_position(n, count)));
}

static double bessel_i0(double x)
{
	double sum = 1, term = 1;

	for (int k = 1; term > 1e-10 * sum; k++) {
		term *= x * x / (4.0 * k * k);
		sum += term;
	}
	return sum;
}

double window_kaiser(double position, double beta)
{
	if (fabs(position) > 1)
		return 0;
	return bessel_i0(beta * sqrt(1 - position * position)) / bessel_i0(beta);
}

double sinc(double x)
{
	return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}
