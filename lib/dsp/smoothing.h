/* Fractional-octave smoothing, and curves on a logarithmic frequency axis. */
#ifndef DSP_SMOOTHING_H
#define DSP_SMOOTHING_H

/* Frequencies evenly spaced in octaves. A curve on it is an array of `count` doubles. */
struct log_grid {
	double first_hz;
	double points_per_octave;
	int count;
};

/* Starts at low_hz and ends at high_hz, or less than a step under it. */
struct log_grid log_grid_between(double low_hz, double high_hz, double points_per_octave);

double log_grid_hz(struct log_grid grid, int index);

/* The fractional index of a frequency, held to the ends of the grid. */
double log_grid_position(struct log_grid grid, double hz);

/*
 * The mean, over a band `octaves` wide around each point, of values given at 0, bin_hz, 2 bin_hz
 * and so on and joined by straight lines. Bands stop at the last bin. Needs two bins or more.
 */
void smooth_onto_grid(double *curve, struct log_grid grid, const float *bins, long bin_count,
                      double bin_hz, double octaves);

/* A Hann-weighted mean, `octaves` wide at half height. The arrays must differ. */
void smooth_along_grid(double *out, const double *curve, struct log_grid grid, double octaves);

/* Back to evenly spaced bins, along straight lines; level beyond the ends of the grid. */
void grid_to_bins(float *bins, long bin_count, double bin_hz, const double *curve,
                  struct log_grid grid);

#endif
