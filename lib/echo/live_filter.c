/*
 * A partitioned frequency-domain Kalman filter (Kuech, Mabande and Enzner 2014), by overlap-save.
 * One partition a block is constrained to a causal half. When the residual points against the
 * echo estimate the path has changed, and the variances grow with the weights.
 */
#include "echo/live_filter.h"

#include <stdlib.h>
#include <string.h>

#include "core/numeric.h"
#include "echo/band_filter.h"
#include "echo/bands.h"

#define AGEING 2e-06f
#define TREND_WEIGHT 0.12f
#define PRIOR_DECAY_DB 38

/* Spectra that fit after the oldest one in use, before all must be moved down. */
#define SPARE_FRAMES 32

struct live_filter *live_filter_create(const struct echo_config *config)
{
	struct live_filter *filter = memory_alloc(1, sizeof *filter);
	struct arena *arena = &filter->arena;
	long hop = echo_hop_frames(config->rate_hz), tiles = hop / TILE_BANDS + 1;

	filter->config = config;
	filter->hop = hop;
	filter->tiles = tiles;
	filter->measured_tiles = tiles_under(config, VOICE_TOP_HZ);
	filter->partitions = tail_frames(config, 0);
	filter->fft = fft_create(2 * hop);
	filter->bins = arena_spectrum(arena, hop + 1);
	filter->samples = arena_floats(arena, 2 * hop);
	filter->ref = arena_alloc(arena, config->speakers, sizeof *filter->ref);
	for (int s = 0; s < config->speakers; s++)
		filter->ref[s] = tiles_create(arena, tiles, filter->partitions + SPARE_FRAMES);
	filter->newest = filter->partitions;
	filter->ref_power = arena_alloc(arena, tiles, sizeof *filter->ref_power);
	filter->echo_energy = arena_floats(arena, config->mics);
	filter->mismatch = arena_floats(arena, config->mics);
	filter->bands = arena_alloc(arena, config->mics * tiles, sizeof *filter->bands);
	for (long i = 0; i < config->mics * tiles; i++) {
		filter->bands[i].filter = band_filter_create(
		        arena, config->speakers, tail_frames(config, i % tiles), AGEING);
		filter->bands[i].filter.trend_weight = TREND_WEIGHT;
	}
	return filter;
}

void live_filter_destroy(struct live_filter *filter)
{
	fft_destroy(filter->fft);
	arena_free(&filter->arena);
	free(filter);
}

void live_filter_reset(struct live_filter *filter, float power_ratio)
{
	float decay = (float)db_to_power(-PRIOR_DECAY_DB / (double)filter->partitions);

	for (long i = 0; i < filter->config->mics * filter->tiles; i++) {
		struct band_filter band = filter->bands[i].filter;
		struct tap fresh = {0};

		for (long k = 0; k < band.speakers * band.taps; k++) {
			for (int b = 0; b < TILE_BANDS; b++)
				fresh.variance.band[b] = k % band.taps
				                                 ? decay * fresh.variance.band[b]
				                                 : 0.45f * power_ratio;
			band.state[k] = fresh;
		}
		band.noise = (struct level){0};
		filter->bands[i] = (struct filter_tile){.filter = band};
	}
	for (int s = 0; s < filter->config->speakers; s++)
		memset(filter->ref[s].cells, 0,
		       filter->tiles * filter->ref->frames * sizeof(struct cell));
	memset(filter->mismatch, 0, filter->config->mics * sizeof *filter->mismatch);
}

void live_filter_hear(struct live_filter *filter, float *const *ref)
{
	const struct vector_kernels *vector = vector_kernels();
	long kept = filter->partitions, bins = filter->tiles * TILE_BANDS;
	bool full = ++filter->newest == filter->ref->frames;

	filter->newest = full ? kept : filter->newest;
	memset(filter->ref_power, 0, filter->tiles * sizeof *filter->ref_power);
	for (int s = 0; s < filter->config->speakers; s++) {
		struct tiles *spectra = &filter->ref[s];

		for (long tile = 0; full && tile < filter->tiles; tile++)
			memmove(tile_of(spectra, tile), tile_of(spectra, tile + 1) - kept,
			        kept * sizeof(struct cell));
		fft_forward(filter->fft, ref[s], filter->bins);
		tiles_put(spectra, filter->newest, filter->bins);
		vector->power(filter->samples, filter->bins, bins);
		vector->add_scaled((float *)filter->ref_power, filter->samples, 1, bins);
	}
	filter->broadband = (float)vector_energy(ref[0], 2 * filter->hop);
	filter->misfit = (struct misfit){0};
	filter->blocks++;
}

static void constrain(struct live_filter *filter, struct filter_tile *bands, int speaker,
                      long partition)
{
	long used = 0;

	memset(filter->bins.re, 0, filter->tiles * sizeof(struct level));
	memset(filter->bins.im, 0, filter->tiles * sizeof(struct level));
	for (; used < filter->tiles && partition < bands[used].filter.taps; used++)
		cell_copy_out(filter->bins, used,
		              &bands[used]
		                       .filter.state[speaker * bands[used].filter.taps + partition]
		                       .weight);
	fft_inverse(filter->fft, filter->bins, filter->samples);
	memset(filter->samples + filter->hop, 0, filter->hop * sizeof(float));
	fft_forward(filter->fft, filter->samples, filter->bins);
	for (long tile = 0; tile < used; tile++)
		cell_copy_in(&bands[tile]
		                      .filter.state[speaker * bands[tile].filter.taps + partition]
		                      .weight,
		             filter->bins, tile);
}

static void transform_block(struct live_filter *filter, const float *block)
{
	memset(filter->samples, 0, filter->hop * sizeof(float));
	memcpy(filter->samples + filter->hop, block, filter->hop * sizeof(float));
	fft_forward(filter->fft, filter->samples, filter->bins);
}

static void observe(struct live_filter *filter, int mic, const float *residual)
{
	transform_block(filter, residual);

	struct misfit misfit =
	        live_kernels()->observe(filter->bands + mic * filter->tiles, filter->tiles,
	                                filter->measured_tiles, filter->bins);
	float against = -misfit.along / (misfit.echo + 5.f);

	filter->mismatch[mic] += 0.2f * ((float)clamp(against, -1, 1) - filter->mismatch[mic]);
	filter->misfit.lateness += misfit.lateness;
	filter->misfit.slope += misfit.slope;
}

void live_filter_cancel(struct live_filter *filter, int mic, bool near_talks, const float *samples,
                        float *residual)
{
	const struct live_kernels *kernels = live_kernels();
	struct filter_tile *bands = filter->bands + mic * filter->tiles;
	int speakers = filter->config->speakers;
	float ageing = AGEING + (float)square(2.5 * fmax(0, fmax(filter->mismatch[mic],
	                                                         -0.3 * filter->mismatch[mic]) -
	                                                            (near_talks ? 0.3 : 0.1)));

	for (long tile = 0; tile < filter->tiles; tile++) {
		const struct cell *ref[ECHO_MAX_SPEAKERS];

		for (int s = 0; s < speakers; s++)
			ref[s] = tile_of(&filter->ref[s], tile) + filter->newest;
		kernels->predict(&bands[tile], ref, ageing,
		                 spectrum_from(filter->bins, tile * TILE_BANDS));
	}
	fft_inverse(filter->fft, filter->bins, filter->samples);
	filter->echo_energy[mic] = (float)vector_energy(filter->samples + filter->hop, filter->hop);
	vector_kernels()->subtract(residual, samples, filter->samples + filter->hop, filter->hop);
	observe(filter, mic, residual);
	long every = 2, turn = filter->blocks / every;
	if (filter->blocks % every == 0)
		for (int s = 0; s < speakers; s++)
			constrain(filter, bands, s,
			          1 ? (turn % 2 ? turn / 2 % 2
			                        : 2 + turn / 2 % (filter->partitions - 2))
			            : turn % filter->partitions);
}

void live_filter_inspect(struct live_filter *filter, int mic, const float *samples,
                         const float *residual)
{
	float *echo = filter->samples + filter->hop;

	memset(filter->samples, 0, filter->hop * sizeof(float));
	vector_kernels()->subtract(echo, samples, residual, filter->hop);
	filter->echo_energy[mic] = (float)vector_energy(echo, filter->hop);
	fft_forward(filter->fft, filter->samples, filter->bins);
	for (long tile = 0; tile < filter->tiles; tile++)
		cell_copy_in(&filter->bands[mic * filter->tiles + tile].echo, filter->bins, tile);
	observe(filter, mic, residual);
}

double live_filter_lateness(const struct live_filter *filter)
{
	/* A prior of 5 microseconds, in the units of the sums, which count bins of 31 Hz. */
	const double prior = 200 * 6640;

	return filter->misfit.lateness / (filter->misfit.slope + prior) * (double)filter->hop /
	       M_PI;
}
