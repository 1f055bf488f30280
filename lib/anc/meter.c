#include "anc/meter.h"

#include <stdlib.h>
#include <string.h>

#include "anc/timeline.h"
#include "control/history.h"
#include "core/numeric.h"
#include "dsp/spectra.h"

#define CELLS_PER_S 100
#define WINDOW_CELLS 25
#define CURVE_ROWS 16384
/* Bins of at most 4 Hz put five in the octave round 31.5 Hz. */
#define MAX_BIN_HZ 4
/* Spectra are taken over epochs that grow with the run, so that a few cover its last quarter. */
#define MIN_EPOCH_SEGMENTS 3
#define EPOCH_GROWTH 12
#define KEPT_EPOCHS 6

enum {
	BEFORE,
	AFTER,
	FRAMES,
	COLUMNS
};

struct epoch {
	long first, end;
	float *power[FRAMES];
};

struct meter {
	struct arena arena;
	int rate_hz, microphones;
	long frames;

	struct timeline curve;
	double cell[COLUMNS];
	struct power_pair window[WINDOW_CELLS];
	double time_to_10_db_s;

	long segment, bins;
	struct spectra *spectra; /* of the disturbance's channels and then the residual's */
	struct epoch epochs[KEPT_EPOCHS];
	long epoch_count, epoch_first;
	float **rows, *scratch;
};

struct meter *meter_create(int rate_hz, int microphones, bool with_spectra)
{
	struct meter *meter = memory_alloc(1, sizeof(*meter));
	struct arena *arena = &meter->arena;

	meter->rate_hz = rate_hz;
	meter->microphones = microphones;
	meter->curve = timeline_create(arena, COLUMNS, CURVE_ROWS);
	meter->time_to_10_db_s = NAN;
	meter->rows = arena_alloc(arena, 2L * microphones, sizeof(float *));
	if (!with_spectra)
		return meter;
	meter->segment = next_power_of_two(rate_hz / MAX_BIN_HZ);
	meter->bins = meter->segment / 2 + 1;
	meter->spectra = spectra_create(0, 2 * microphones, meter->segment);
	meter->scratch = arena_floats(arena, meter->bins);
	for (int e = 0; e < KEPT_EPOCHS; e++)
		for (int side = BEFORE; side <= AFTER; side++)
			meter->epochs[e].power[side] = arena_floats(arena, meter->bins);
	return meter;
}

void meter_destroy(struct meter *meter)
{
	spectra_destroy(meter->spectra);
	arena_free(&meter->arena);
	free(meter);
}

double reduction_db(struct power_pair powers)
{
	return powers.before > 0 ? power_to_db(powers.before) - power_to_db(powers.after) : NAN;
}

static void close_cell(struct meter *meter)
{
	struct power_pair total = {0};

	meter->window[meter->curve.steps % WINDOW_CELLS] =
	        (struct power_pair){meter->cell[BEFORE], meter->cell[AFTER]};

	double *row = timeline_step(&meter->curve);

	for (int column = 0; column < COLUMNS; column++) {
		row[column] += meter->cell[column];
		meter->cell[column] = 0;
	}
	if (meter->curve.steps < WINDOW_CELLS || !isnan(meter->time_to_10_db_s))
		return;
	for (int cell = 0; cell < WINDOW_CELLS; cell++) {
		total.before += meter->window[cell].before;
		total.after += meter->window[cell].after;
	}
	if (reduction_db(total) >= 10)
		meter->time_to_10_db_s = (double)meter->frames / meter->rate_hz;
}

static void close_epoch(struct meter *meter)
{
	struct epoch *epoch = &meter->epochs[meter->epoch_count++ % KEPT_EPOCHS];

	epoch->first = meter->epoch_first;
	epoch->end = meter->epoch_first = meter->frames;
	for (int side = BEFORE; side <= AFTER; side++) {
		memset(epoch->power[side], 0, meter->bins * sizeof(float));
		for (int m = 0; m < meter->microphones; m++) {
			spectra_power(meter->spectra, side * meter->microphones + m,
			              meter->scratch);
			vector_kernels()->add_scaled(epoch->power[side], meter->scratch,
			                             1.f / (float)meter->microphones, meter->bins);
		}
	}
	spectra_destroy(meter->spectra);
	meter->spectra = spectra_create(0, 2 * meter->microphones, meter->segment);
}

static void add_to_spectra(struct meter *meter, long frames)
{
	spectra_add(meter->spectra, meter->rows, frames);
	if (meter->frames - meter->epoch_first >=
	    max_long(MIN_EPOCH_SEGMENTS * meter->segment, meter->epoch_first / EPOCH_GROWTH))
		close_epoch(meter);
}

void meter_add(struct meter *meter, float *const *disturbance, float *const *residual, long frames)
{
	int microphones = meter->microphones;

	for (long first = 0, count; first < frames; first += count) {
		long cell_end = (meter->curve.steps + 1) * meter->rate_hz / CELLS_PER_S;

		count = min_long(frames - first, cell_end - meter->frames);
		for (int m = 0; m < microphones; m++) {
			meter->rows[m] = disturbance[m] + first;
			meter->rows[microphones + m] = residual[m] + first;
		}
		meter->cell[BEFORE] += frames_energy(meter->rows, microphones, count);
		meter->cell[AFTER] += frames_energy(meter->rows + microphones, microphones, count);
		meter->cell[FRAMES] += (double)count;
		meter->frames += count;
		if (meter->spectra)
			add_to_spectra(meter, count);
		if (meter->frames == cell_end)
			close_cell(meter);
	}
}

void meter_finish(struct meter *meter)
{
	if (meter->cell[FRAMES] > 0)
		close_cell(meter);
	if (meter->spectra && meter->frames - meter->epoch_first >= meter->segment)
		close_epoch(meter);
}

static struct power_pair mean_powers(const struct meter *meter, const double *sums)
{
	double samples = fmax(sums[FRAMES], 1) * meter->microphones;

	return (struct power_pair){sums[BEFORE] / samples, sums[AFTER] / samples};
}

struct power_pair meter_powers(const struct meter *meter, double share)
{
	double sums[COLUMNS];

	for (int column = 0; column < COLUMNS; column++)
		sums[column] = timeline_total(&meter->curve, column, share);
	return mean_powers(meter, sums);
}

double meter_time_to_10_db_s(const struct meter *meter)
{
	return meter->time_to_10_db_s;
}

long meter_curve_points(const struct meter *meter)
{
	return timeline_rows(&meter->curve);
}

struct power_pair meter_curve_point(const struct meter *meter, long point, double *end_s)
{
	*end_s = fmin((double)((point + 1) * meter->curve.steps_per_row) / CELLS_PER_S,
	              (double)meter->frames / meter->rate_hz);
	return mean_powers(meter, meter->curve.sums + point * COLUMNS);
}

double meter_bin_hz(const struct meter *meter)
{
	return (double)meter->rate_hz / (double)meter->segment;
}

struct power_pair meter_band(const struct meter *meter, double low_hz, double high_hz)
{
	long low = lround(low_hz / meter_bin_hz(meter));
	long high = min_long(lround(high_hz / meter_bin_hz(meter)), meter->bins);
	double start = (1 - FINAL_SHARE) * (double)meter->epoch_first, sums[FRAMES] = {0};

	for (long e = 0; e < min_long(meter->epoch_count, KEPT_EPOCHS); e++) {
		const struct epoch *epoch = &meter->epochs[e];
		double overlap = fmax(0, (double)epoch->end - fmax((double)epoch->first, start));
		double weight =
		        overlap / ((double)meter->epoch_first - start) / (double)(meter->bins - 1);

		for (int side = BEFORE; side <= AFTER; side++)
			for (long bin = low; bin < high; bin++)
				sums[side] += weight * epoch->power[side][bin];
	}
	return (struct power_pair){sums[BEFORE], sums[AFTER]};
}
