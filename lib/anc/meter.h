/* How much quieter the residual is than the disturbance, by time and by frequency. */
#ifndef ANC_METER_H
#define ANC_METER_H

#include <stdbool.h>

/* "Final" figures are over this share of the run, at its end. */
#define FINAL_SHARE 0.25

/* Mean powers over the microphones. */
struct power_pair {
	double before, after;
};

struct meter;

/* The spectra cost more than the quicker algorithms do, and so are optional. */
struct meter *meter_create(int rate_hz, int microphones, bool with_spectra);
void meter_destroy(struct meter *meter);

void meter_add(struct meter *meter, float *const *disturbance, float *const *residual, long frames);

/* After the last meter_add, and before any of the rest. */
void meter_finish(struct meter *meter);

/* NaN if there was no disturbance. */
double reduction_db(struct power_pair powers);

/* Over the last `share` of the run. */
struct power_pair meter_powers(const struct meter *meter, double share);

/* The end of the first 0.25 s with a reduction of 10 dB; NaN if there was none. */
double meter_time_to_10_db_s(const struct meter *meter);

/* The learning curve: a point every 10 ms, or less often in a run of more than 160 s. */
long meter_curve_points(const struct meter *meter);
struct power_pair meter_curve_point(const struct meter *meter, long point, double *end_s);

/* The final power in a band, and the spacing of the bins that it comes from. */
struct power_pair meter_band(const struct meter *meter, double low_hz, double high_hz);
double meter_bin_hz(const struct meter *meter);

#endif
