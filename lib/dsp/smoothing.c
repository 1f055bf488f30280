#include "dsp/smoothing.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/numeric.h"
#include "dsp/window.h"

struct log_grid log_grid_between(double low_hz, double high_hz, double points_per_octave)
{
	double steps = floor(points_per_octave * log2(high_hz / low_hz) + 1e-9);

	return (struct log_grid){low_hz, points_per_octave, (int)fmax(steps, 0) + 1};
}

double log_grid_hz(struct log_grid grid, int index)
{
	return grid.first_hz * exp2(index / grid.points_per_octave);
}

double log_grid_position(struct log_grid grid, double hz)
{
	return fmin(grid.points_per_octave * log2(fmax(hz / grid.first_hz, 1)), grid.count - 1);
}

/* The area under the bins from `from` to `to`, which both lie between `bin` and the next. */
static double partial_area(const float *bins, long bin, double from, double to)
{
	double middle = (from + to) / 2 - (double)bin;

	return (to - from) * ((1 - middle) * bins[bin] + middle * bins[bin + 1]);
}

/* Summed afresh for each band: a running total would lose a quiet band after a loud one. */
static double mean_between(const float *bins, double from, double to)
{
	long first = (long)from, last = (long)ceil(to) - 1;

	if (first == last)
		return partial_area(bins, first, from, to) / (to - from);

	double area = partial_area(bins, first, from, (double)first + 1) +
	              partial_area(bins, last, (double)last, to) +
	              ((double)bins[last] - bins[first + 1]) / 2;

	for (long bin = first + 1; bin < last; bin++)
		area += bins[bin];
	return area / (to - from);
}

void smooth_onto_grid(double *curve, struct log_grid grid, const float *bins, long bin_count,
                      double bin_hz, double octaves)
{
	double edge = exp2(fmax(octaves, 1e-6) / 2), top = (double)(bin_count - 1);

	for (int i = 0; i < grid.count; i++) {
		double centre = fmin(log_grid_hz(grid, i) / bin_hz, top);

		curve[i] = mean_between(bins, centre / edge, fmin(centre * edge, top));
	}
}

void smooth_along_grid(double *out, const double *curve, struct log_grid grid, double octaves)
{
	double width = fmax(octaves * grid.points_per_octave, 1);
	int reach = (int)width;
	double *weights = memory_alloc(reach + 1, sizeof *weights);

	for (int distance = 0; distance <= reach; distance++)
		weights[distance] = window_hann(distance / width);
	for (int i = 0; i < grid.count; i++) {
		double sum = 0, total_weight = 0;

		for (long j = max_long(i - reach, 0); j <= i + reach && j < grid.count; j++) {
			sum += weights[labs(j - i)] * curve[j];
			total_weight += weights[labs(j - i)];
		}
		out[i] = sum / total_weight;
	}
	free(weights);
}

void grid_to_bins(float *bins, long bin_count, double bin_hz, const double *curve,
                  struct log_grid grid)
{
	double below = 0;
	long bin = 0;

	for (int i = 0; i < grid.count; i++) {
		double above = log_grid_hz(grid, i) / bin_hz;
		double slope = i ? (curve[i] - curve[i - 1]) / (above - below) : 0;

		for (; bin < bin_count && (double)bin <= above; bin++)
			bins[bin] = (float)(curve[i] + slope * ((double)bin - above));
		below = above;
	}
	for (; bin < bin_count; bin++)
		bins[bin] = (float)curve[grid.count - 1];
}
