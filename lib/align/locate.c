/*
 * Generalised cross-correlation (Knapp and Carter 1976). The signal is whitened bin by bin, and the
 * recording only smoothly, or its repeats would cast ghosts. A peak counts as an arrival if it is a
 * spike, or rises suddenly in several bands at once. Beeps, knocks and speech leave neither.
 */
#include "align/locate.h"

#include <stdbool.h>
#include <stdlib.h>

#include "align/drift.h"
#include "core/limits.h"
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
#define LOW_CONTRAST_BANDS 11
#define HIGH_CONTRAST_DB 20
#define HIGH_CONTRAST_BANDS 7
#define BAND_RISE_DB 8
#define BAND_RANGE_DB 35
#define STRONG_RANGE_DB 15
#define RISING_SHARE 0.7
#define LOWEST_BAND_HZ 25

/* A spike's power, over that of the background and that of its own window. */
#define SPIKE_DB 18
#define SPIKE_CREST_DB 16

#define WHITENING_HZ 20

/* Weaker peaks may be side lobes of a signal that repeats itself. */
#define PLAYING_RANGE_DB 12

/* Of the signal or of the recording, whichever is shorter. */
#define MIN_OVERLAP_SHARE 0.25

/* Longer signals are correlated at a lower rate. */
#define MAX_CORRELATED_FRAMES (1L << 23)
#define MAX_CORRELATED_SAMPLES (1L << 25)
#define RETRY_FACTOR 4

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

/* The longest run of third octaves that rise, or 0 if a good part of the strong ones do not. */
static int rising_bands(struct search *search, long frame)
{
	double strongest = 0;
	int run = 0, longest = 0, strong = 0, strong_and_rising = 0;

	band_powers(search, search->during, frame, 1);
	band_powers(search, search->before, frame - search->guard - search->window / 2,
	            BACKGROUND_WINDOWS);
	for (int i = 0; i < search->grid.count; i++)
		strongest = fmax(strongest, search->during[i]);
	for (int i = 0; i < search->grid.count; i++) {
		bool is_strong = search->during[i] > db_to_power(-STRONG_RANGE_DB) * strongest;
		bool rises = search->during[i] > fmax(db_to_power(BAND_RISE_DB) * search->before[i],
		                                      db_to_power(-BAND_RANGE_DB) * strongest);

		run = rises ? run + 1 : 0;
		longest = run > longest ? run : longest;
		strong += is_strong;
		strong_and_rising += is_strong && rises;
	}
	return strong_and_rising >= RISING_SHARE * strong ? longest : 0;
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

static bool stands_over(const struct search *search, int channel, long frame, struct span span,
                        double db)
{
	const float *samples = search->lags->samples[channel];
	long first = max_long(0, span.first),
	     count = min_long(search->lags->frames, span.end) - first;

	return count > 0 && square(samples[frame]) * (double)count >
	                            db_to_power(db) * vector_energy(samples + first, count);
}

static bool is_spike(const struct search *search, long block)
{
	int channel = 0;
	long frame = strongest_frame(search, block, &channel),
	     reach = search->guard + BACKGROUND_BLOCKS * search->block;
	struct span before = {frame - reach, frame - search->guard};
	struct span after = {frame + search->guard, frame + reach};
	struct span around = {frame - search->window / 2, frame + search->window / 2};

	return stands_over(search, channel, frame, before, SPIKE_DB) &&
	       stands_over(search, channel, frame, after, SPIKE_DB) &&
	       stands_over(search, channel, frame, around, SPIKE_CREST_DB);
}

static bool rises_broadly(struct search *search, long block, double octaves)
{
	double background[BACKGROUND_BLOCKS];
	long last = block - search->guard / search->block;

	for (long i = 0; i < BACKGROUND_BLOCKS; i++)
		background[i] = search->energy[max_long(0, last - i)];

	double level = median(background, BACKGROUND_BLOCKS), peak = search->energy[block];

	if (peak <= db_to_power(LOW_CONTRAST_DB) * level)
		return false;
	return rising_bands(search, block * search->block + search->block / 2) >=
	       (peak > db_to_power(HIGH_CONTRAST_DB) * level
	                ? fmin(HIGH_CONTRAST_BANDS, 3 * octaves)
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

void arrivals_find(struct arrivals *arrivals, const struct audio *lags, struct arrival_rules rules)
{
	struct search search = start_search(lags, rules.smear);
	struct candidate *candidates =
	        arena_alloc(&search.arena, search.blocks, sizeof *candidates);
	long count =
	        list_peaks(&search, min_long(search.blocks, rules.end / search.block), candidates);
	double weakest = 0;

	arrivals->count = 0;
	for (long i = 0;
	     i < count && candidates[i].energy > weakest && arrivals->count < MAX_ARRIVALS; i++) {
		long block = candidates[i].block;
		int channel;

		if (!is_apart(arrivals, block * search.block, rules.spacing) ||
		    !(is_spike(&search, block) || rises_broadly(&search, block, rules.octaves)))
			continue;
		insert(arrivals, strongest_frame(&search, block, &channel));
		weakest = fmax(weakest, db_to_power(-rules.range_db) * candidates[i].energy);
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

/* A channel for each of the signal's and each of the recording's. Frame `ahead` is lag 0. */
static struct audio correlate_whitened(const struct audio *signal, const struct audio *recording,
                                       long ahead)
{
	long size = fft_fast_size(ahead + recording->frames), bins = size / 2 + 1;
	struct audio lags =
	        audio_create(signal->rate_hz, signal->channels * recording->channels, size);
	struct arena arena = {0};
	struct fft *fft = fft_create(size);
	struct spectrum *played = arena_alloc(&arena, signal->channels, sizeof *played);
	struct spectrum heard = arena_spectrum(&arena, bins), cross = arena_spectrum(&arena, bins);

	for (int i = 0; i < signal->channels; i++) {
		played[i] = arena_spectrum(&arena, bins);
		fft_forward_padded(fft, signal->samples[i], signal->frames, played[i]);
		spectrum_keep_phase(played[i], bins);
	}
	for (int j = 0; j < recording->channels; j++) {
		samples_excerpt(lags.samples[j], recording->samples[j], recording->frames, -ahead,
		                size);
		fft_forward(fft, lags.samples[j], heard);
		whiten(heard, cross.re, bins, WHITENING_HZ * (double)size / lags.rate_hz);
		for (int i = 0; i < signal->channels; i++) {
			vector_kernels()->cross(cross, heard, played[i], bins);
			fft_inverse(fft, cross, lags.samples[i * recording->channels + j]);
		}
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

/* The recording's mean power during a playing, or 0 if it holds too little of that. */
static double power_during(const struct audio *recording, struct span span, long lag)
{
	long first = max_long(0, lag + span.first),
	     count = min_long(recording->frames, lag + span.end) - first;
	double energy = 0;

	if ((double)count <=
	    MIN_OVERLAP_SHARE * (double)min_long(span.end - span.first, recording->frames))
		return 0;
	for (int j = 0; j < recording->channels; j++)
		energy += vector_energy(recording->samples[j] + first, count);
	return energy / (double)count;
}

static void drop_ghosts(struct arrivals *arrivals, const struct audio *recording, struct span span)
{
	double powers[MAX_ARRIVALS], most = 0;
	int kept = 0;

	for (int i = 0; i < arrivals->count; i++) {
		powers[i] = power_during(recording, span, arrivals->frames[i]);
		most = fmax(most, powers[i]);
	}
	for (int i = 0; i < arrivals->count; i++)
		if (powers[i] > db_to_power(-PLAYING_RANGE_DB) * most)
			arrivals->frames[kept++] = arrivals->frames[i];
	arrivals->count = kept;
}

static void locate_at_one_rate(struct arrivals *arrivals, const struct audio *signal,
                               const struct audio *recording)
{
	long background = lround((GUARD_S + BACKGROUND_BLOCKS * BLOCK_S) * signal->rate_hz);
	long ahead = signal->frames + background;
	struct audio lags = correlate_whitened(signal, recording, ahead);
	struct span span = audio_sounding_span(signal);
	struct arrival_rules rules = {
	        .end = ahead + recording->frames,
	        .spacing = (span.end - span.first) * 9 / 10,
	        .smear = lround(USUAL_DRIFT * (double)min_long(signal->frames, recording->frames)),
	        .range_db = PLAYING_RANGE_DB,
	        .octaves = INFINITY,
	};

	arrivals_find(arrivals, &lags, rules);
	for (int i = 0; i < arrivals->count; i++)
		arrivals->frames[i] -= ahead;
	drop_ghosts(arrivals, recording, span);
	audio_free(&lags);
}

static void locate_at(struct arrivals *arrivals, const struct audio *signal,
                      const struct audio *recording, int rate_hz)
{
	struct audio played = resample_signal(signal, rate_hz);
	struct audio heard = resample_signal(recording, rate_hz);

	locate_at_one_rate(arrivals, &played, &heard);
	for (int i = 0; i < arrivals->count; i++)
		arrivals->frames[i] = arrivals->frames[i] * signal->rate_hz / rate_hz;
	audio_free(&played);
	audio_free(&heard);
}

void locate(struct arrivals *arrivals, const struct audio *signal, const struct audio *recording)
{
	long frames = signal->frames + recording->frames;
	long factor = max_long(
	        divide_up(frames, MAX_CORRELATED_FRAMES),
	        divide_up(frames * signal->channels * recording->channels, MAX_CORRELATED_SAMPLES));

	/* Drift blurs the high frequencies first, so what they hide may show without them. */
	for (long rate_hz = signal->rate_hz / factor;; rate_hz /= RETRY_FACTOR) {
		locate_at(arrivals, signal, recording, (int)max_long(rate_hz, MIN_RATE_HZ));
		if (arrivals->count || rate_hz <= MIN_RATE_HZ)
			return;
	}
}
