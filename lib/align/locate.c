/*
 * Generalised cross-correlation (Knapp and Carter 1976). The signal is whitened bin by bin, and the
 * recording only smoothly, or its repeats would cast ghosts. A peak counts as an arrival if it is a
 * spike, or rises suddenly in several bands at once. Beeps, knocks and speech leave neither.
 */
#include "align/locate.h"

#include <stdbool.h>
#include <stdlib.h>

#include "align/drift.h"
#include "core/numeric.h"
#include "dsp/fft.h"
#include "dsp/resample.h"
#include "dsp/smoothing.h"
#include "dsp/statistics.h"
#include "dsp/window.h"

#define BLOCK_S 0.005
#define GUARD_S 0.04
#define BACKGROUND_BLOCKS 50
#define WINDOW_S 0.04
#define BACKGROUND_WINDOWS 6

/* Rumble alone can rise by the lower contrast, but not in as many third octaves. */
#define LOW_CONTRAST_DB 12
#define LOW_CONTRAST_BANDS 9
#define HIGH_CONTRAST_DB 20
#define HIGH_CONTRAST_BANDS 4
#define BAND_RISE_DB 8
#define BAND_RANGE_DB 35
#define LOWEST_BAND_HZ 25

/* A spike's power, over that of the background and that of its own block. */
#define SPIKE_DB 18
#define SPIKE_CREST_DB 9

#define WHITENING_HZ 20

/* How much weaker than the strongest a further arrival may be. */
#define ARRIVAL_RANGE_DB 25

/* Longer signals are correlated at a lower rate. */
#define MAX_CORRELATED_FRAMES (1L << 23)
#define MIN_CORRELATED_RATE_HZ 4000

#define SILENT_SHARE 1e-3f

struct search {
	struct arena arena;
	const struct audio *lags;
	long block, blocks, guard, window;
	double *energy; /* of each block, over all channels */
	struct fft *fft;
	struct spectrum bins;
	float *shape, *samples, *power, *total;
	struct log_grid grid;
	double *during, *before;
};

struct candidate {
	long block;
	double energy;
};

static struct search start_search(const struct audio *lags, long smear)
{
	struct search search = {.lags = lags, .block = lround(BLOCK_S * lags->rate_hz)};
	struct arena *arena = &search.arena;

	search.blocks = lags->frames / search.block;
	search.guard = lround(GUARD_S * lags->rate_hz) + smear;
	search.window = fft_fast_size(lround(WINDOW_S * lags->rate_hz));
	search.energy = arena_doubles(arena, search.blocks);
	search.fft = fft_create(search.window);
	search.bins = arena_spectrum(arena, search.window / 2 + 1);
	search.shape = arena_floats(arena, search.window);
	search.samples = arena_floats(arena, search.window);
	search.power = arena_floats(arena, search.window);
	search.total = arena_floats(arena, search.window);
	search.grid = log_grid_between(LOWEST_BAND_HZ, lags->rate_hz / 2.0, 3);
	search.during = arena_doubles(arena, search.grid.count);
	search.before = arena_doubles(arena, search.grid.count);
	for (long n = 0; n < search.window; n++)
		search.shape[n] = (float)window_hann(window_position(n, search.window));
	for (int channel = 0; channel < lags->channels; channel++)
		for (long i = 0; i < search.blocks; i++)
			search.energy[i] += vector_energy(lags->samples[channel] + i * search.block,
			                                  search.block);
	return search;
}

/* The mean power by band of some windows, the last of which is centred on `centre`. */
static void band_powers(struct search *search, double *powers, long centre, int windows)
{
	const struct audio *lags = search->lags;
	const struct vector_kernels *kernels = vector_kernels();
	long size = search->window, bins = size / 2 + 1;

	kernels->scale(search->total, search->total, 0, bins);
	for (int i = 0; i < windows * lags->channels; i++) {
		samples_excerpt(search->samples, lags->samples[i / windows], lags->frames,
		                centre - (i % windows + 1) * size / 2, size);
		kernels->multiply(search->samples, search->samples, search->shape, size);
		fft_forward(search->fft, search->samples, search->bins);
		kernels->power(search->power, search->bins, bins);
		kernels->add_scaled(search->total, search->power, 1.0f / (float)windows, bins);
	}
	smooth_onto_grid(powers, search->grid, search->total, bins,
	                 (double)lags->rate_hz / (double)size, 1.0 / 3);
}

static int rising_bands(struct search *search, long frame)
{
	double strongest = 0;
	int count = 0;

	band_powers(search, search->during, frame, 1);
	band_powers(search, search->before, frame - search->guard - search->window / 2,
	            BACKGROUND_WINDOWS);
	for (int i = 0; i < search->grid.count; i++)
		strongest = fmax(strongest, search->during[i]);
	for (int i = 0; i < search->grid.count; i++)
		count += search->during[i] > fmax(db_to_power(BAND_RISE_DB) * search->before[i],
		                                  db_to_power(-BAND_RANGE_DB) * strongest);
	return count;
}

static long strongest_frame(const struct search *search, long block, int *channel)
{
	long best = 0;
	float peak = -1;

	for (int i = 0; i < search->lags->channels; i++) {
		for (long n = block * search->block; n < (block + 1) * search->block; n++) {
			if (fabsf(search->lags->samples[i][n]) > peak) {
				peak = fabsf(search->lags->samples[i][n]);
				best = n;
				*channel = i;
			}
		}
	}
	return best;
}

static bool is_spike(const struct search *search, long block)
{
	int channel = 0;
	long frame = strongest_frame(search, block, &channel), end = frame - search->guard;
	long count = min_long(end, BACKGROUND_BLOCKS * search->block);
	const float *samples = search->lags->samples[channel];
	double power = square(samples[frame]);

	return count >= search->window &&
	       power * (double)count >
	               db_to_power(SPIKE_DB) * vector_energy(samples + end - count, count) &&
	       power * (double)search->block >
	               db_to_power(SPIKE_CREST_DB) *
	                       vector_energy(samples + block * search->block, search->block);
}

static bool rises_broadly(struct search *search, long block)
{
	double background[BACKGROUND_BLOCKS];
	long last = block - search->guard / search->block;

	for (long i = 0; i < BACKGROUND_BLOCKS; i++)
		background[i] = search->energy[max_long(0, last - i)];

	double level = median(background, BACKGROUND_BLOCKS), peak = search->energy[block];

	if (peak <= db_to_power(LOW_CONTRAST_DB) * level)
		return false;
	return rising_bands(search, block * search->block + search->block / 2) >=
	       (peak > db_to_power(HIGH_CONTRAST_DB) * level ? HIGH_CONTRAST_BANDS
	                                                     : LOW_CONTRAST_BANDS);
}

static int strongest_first(const void *a, const void *b)
{
	const struct candidate *left = a, *right = b;

	return (left->energy < right->energy) - (left->energy > right->energy);
}

static long list_peaks(const struct search *search, long blocks, struct candidate *candidates)
{
	long count = 0, reach = lround(GUARD_S / BLOCK_S);

	for (long i = 0; i < blocks; i++) {
		long other = max_long(0, i - reach), end = min_long(search->blocks, i + reach + 1);

		while (other < end && search->energy[other] <= search->energy[i])
			other++;
		if (other < end || search->energy[i] == 0)
			continue;
		/* With its neighbours, so that the rank does not hang on where blocks part. */
		candidates[count++] = (struct candidate){
		        i, search->energy[max_long(0, i - 1)] + search->energy[i] +
		                   search->energy[min_long(search->blocks - 1, i + 1)]};
	}
	qsort(candidates, count, sizeof *candidates, strongest_first);
	return count;
}

static bool is_apart(const struct arrivals *arrivals, long frame, long spacing)
{
	for (int i = 0; i < arrivals->count; i++)
		if (labs(arrivals->frames[i] - frame) < spacing)
			return false;
	return true;
}

static void insert(struct arrivals *arrivals, long frame)
{
	int place = arrivals->count++;

	for (; place > 0 && arrivals->frames[place - 1] > frame; place--)
		arrivals->frames[place] = arrivals->frames[place - 1];
	arrivals->frames[place] = frame;
}

void arrivals_find(struct arrivals *arrivals, const struct audio *lags, long end, long spacing,
                   long smear)
{
	struct search search = start_search(lags, smear);
	struct candidate *candidates =
	        arena_alloc(&search.arena, search.blocks, sizeof *candidates);
	long count = list_peaks(&search, min_long(search.blocks, end / search.block), candidates);
	double weakest = 0;

	arrivals->count = 0;
	for (long i = 0;
	     i < count && candidates[i].energy > weakest && arrivals->count < MAX_ARRIVALS; i++) {
		long block = candidates[i].block;
		int channel;

		if (!is_apart(arrivals, block * search.block, spacing) ||
		    !(is_spike(&search, block) || rises_broadly(&search, block)))
			continue;
		insert(arrivals, strongest_frame(&search, block, &channel));
		weakest = fmax(weakest, db_to_power(-ARRIVAL_RANGE_DB) * candidates[i].energy);
	}
	fft_destroy(search.fft);
	arena_free(&search.arena);
}

/* Divides by the magnitude, averaged over about `width` bins on each side. */
static void whiten(struct spectrum bins, float *scratch, long count, double width)
{
	double share = 1 / (1 + width), power = 0;

	vector_kernels()->power(scratch, bins, count);
	for (long k = 0; k < count; k++) {
		power += fmax(share, 1 / (double)(k + 1)) * (scratch[k] - power);
		scratch[k] = (float)power;
	}
	for (long k = count - 1; k >= 0; k--) {
		power += share * (scratch[k] - power);
		scratch[k] = (float)(1 / sqrt(power + 1e-30));
	}
	vector_kernels()->multiply(bins.re, bins.re, scratch, count);
	vector_kernels()->multiply(bins.im, bins.im, scratch, count);
}

/* Frame `ahead` of the result is lag 0. */
static struct audio correlate_whitened(const struct audio *signal, const struct audio *recording,
                                       long ahead)
{
	long size = fft_fast_size(ahead + recording->frames), bins = size / 2 + 1;
	struct audio lags = audio_excerpt(recording, -ahead, size);
	struct arena arena = {0};
	struct fft *fft = fft_create(size);
	struct spectrum played = arena_spectrum(&arena, bins), heard = arena_spectrum(&arena, bins);
	float *mix = arena_floats(&arena, signal->frames);

	for (int channel = 0; channel < signal->channels; channel++)
		vector_kernels()->add_scaled(mix, signal->samples[channel], 1, signal->frames);
	fft_forward_padded(fft, mix, signal->frames, played);
	spectrum_keep_phase(played, bins);
	for (int channel = 0; channel < lags.channels; channel++) {
		fft_forward(fft, lags.samples[channel], heard);
		whiten(heard, lags.samples[channel], bins,
		       WHITENING_HZ * (double)size / lags.rate_hz);
		vector_kernels()->cross(heard, heard, played, bins);
		fft_inverse(fft, heard, lags.samples[channel]);
	}
	fft_destroy(fft);
	arena_free(&arena);
	return lags;
}

struct span sounding_span(const float *samples, long count)
{
	float threshold = SILENT_SHARE * vector_kernels()->peak(samples, count);
	struct span span = {0, count};

	while (span.first < count && fabsf(samples[span.first]) <= threshold)
		span.first++;
	while (span.end > span.first && fabsf(samples[span.end - 1]) <= threshold)
		span.end--;
	return span;
}

struct span audio_sounding_span(const struct audio *signal)
{
	struct span all = {signal->frames, 0};

	for (int channel = 0; channel < signal->channels; channel++) {
		struct span span = sounding_span(signal->samples[channel], signal->frames);

		all = (struct span){min_long(all.first, span.first), max_long(all.end, span.end)};
	}
	return all;
}

double span_share_within(struct span span, long lag, long frames)
{
	long within = min_long(frames, lag + span.end) - max_long(0, lag + span.first);

	return within > 0 ? (double)within / (double)(span.end - span.first) : 0;
}

static void locate_at_one_rate(struct arrivals *arrivals, const struct audio *signal,
                               const struct audio *recording)
{
	long background = lround((GUARD_S + BACKGROUND_BLOCKS * BLOCK_S) * signal->rate_hz);
	long ahead = signal->frames + background;
	struct audio lags = correlate_whitened(signal, recording, ahead);
	struct span span = audio_sounding_span(signal);
	long overlap = min_long(signal->frames, recording->frames);

	arrivals_find(arrivals, &lags, ahead + recording->frames, (span.end - span.first) * 9 / 10,
	              lround(USUAL_DRIFT * (double)overlap));
	for (int i = 0; i < arrivals->count; i++)
		arrivals->frames[i] -= ahead;
	audio_free(&lags);
}

void locate(struct arrivals *arrivals, const struct audio *signal, const struct audio *recording)
{
	long factor = min_long(divide_up(signal->frames + recording->frames, MAX_CORRELATED_FRAMES),
	                       signal->rate_hz / MIN_CORRELATED_RATE_HZ);

	if (factor <= 1) {
		locate_at_one_rate(arrivals, signal, recording);
		return;
	}

	int rate_hz = (int)(signal->rate_hz / factor);
	struct audio played = resample_signal(signal, rate_hz);
	struct audio heard = resample_signal(recording, rate_hz);

	locate_at_one_rate(arrivals, &played, &heard);
	for (int i = 0; i < arrivals->count; i++)
		arrivals->frames[i] = arrivals->frames[i] * signal->rate_hz / rate_hz;
	audio_free(&played);
	audio_free(&heard);
}
