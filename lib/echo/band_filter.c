/*
 * A filter that runs backward has converged where a forward one has not: at the start, and just
 * after a change of path. Blending the two removes the convergence time. A short, fast filter
 * follows movement, but it also eats the near end, so it must win clearly; so must the untouched
 * microphone, which keeps the output from ever being louder.
 */
#include "echo/band_filter.h"

#include <string.h>

#include "core/numeric.h"

#define SLOW_AGEING 1e-5f
#define FAST_AGEING 0.003f
#define TREND_WEIGHT 0.04f
#define FAST_TAPS (long)18
#define FAST_MARGIN 0.8f
#define MIC_MARGIN 0.6f

/* The first variances fall by this much over the whole filter, as a room's response does. */
#define PRIOR_DECAY_DB 36

struct band_filter band_filter_create(struct arena *arena, int speakers, long taps, float ageing)
{
	return (struct band_filter){
	        .speakers = speakers,
	        .taps = taps,
	        .ageing = ageing,
	        .trend_weight = TREND_WEIGHT,
	        .state = arena_alloc(arena, speakers * taps, sizeof(struct tap))};
}

void band_filter_reset(struct band_filter *filter, const struct band_signals *signals)
{
	struct level mic = {0}, ref = {0};
	float mean_ref = 0;

	band_kernels()->add_energy(&mic, signals->mic, signals->frames);
	for (int s = 0; s < filter->speakers; s++)
		band_kernels()->add_energy(&ref, signals->ref[s], signals->frames);
	for (int b = 0; b < TILE_BANDS; b++)
		mean_ref += ref.band[b] / TILE_BANDS;
	memset(filter->state, 0, filter->speakers * filter->taps * sizeof(struct tap));
	filter->noise = (struct level){0};
	for (long i = 0; i < filter->speakers * filter->taps; i++) {
		double lag = fabs((double)(i % filter->taps - TAPS_AHEAD));
		float share =
		        (float)(0.3 * db_to_power(-PRIOR_DECAY_DB * lag / (double)filter->taps));

		/* No echo is 60 dB over its reference. */
		for (int b = 0; b < TILE_BANDS; b++)
			filter->state[i].variance.band[b] =
			        share * mic.band[b] /
			        (ref.band[b] + 0.1f * mean_ref + 1e-6f * mic.band[b] + 1e-24f);
	}
}

struct band_canceller band_canceller_create(struct arena *arena, int speakers, long taps,
                                            bool follows_movement)
{
	long fast_taps = follows_movement ? min_long(taps, FAST_TAPS) : 0;

	struct band_canceller canceller = {
	        .slow = band_filter_create(arena, speakers, taps, SLOW_AGEING),
	        .fast = band_filter_create(arena, speakers, fast_taps, FAST_AGEING)};

	canceller.fast.lag = 1.f;
	return canceller;
}

struct band_work band_work_create(struct arena *arena, int speakers, long taps, long frames)
{
	return (struct band_work){.state = arena_alloc(arena, speakers * taps, sizeof(struct tap)),
	                          .backward = arena_alloc(arena, frames, sizeof(struct cell)),
	                          .fast = arena_alloc(arena, frames, sizeof(struct cell)),
	                          .levels = arena_alloc(arena, frames, sizeof(struct level))};
}

/* Leaves `filter` as it was at next_start, and returns a copy that has gone on to the end. */
static struct band_filter run_forward(struct band_filter *filter,
                                      const struct band_signals *signals, long next_start,
                                      struct tap *spare, struct cell *residual)
{
	band_kernels()->adapt(filter, signals, 0, next_start, residual);

	struct band_filter copy = *filter;

	copy.state = memcpy(spare, filter->state, filter->speakers * filter->taps * sizeof *spare);
	band_kernels()->adapt(&copy, signals, next_start, signals->frames, residual);
	return copy;
}

static void run_both_ways(struct band_filter *filter, const struct band_signals *signals,
                          long next_start, struct band_work *work, struct cell *forward)
{
	struct band_filter copy = run_forward(filter, signals, next_start, work->state, forward);

	band_kernels()->adapt(&copy, signals, signals->frames - 1, -1, work->backward);
}

/* A backward run leaves the filter ready for the window's start. */
static void train(struct band_filter *filter, const struct band_signals *signals, long frames,
                  struct cell *scratch)
{
	band_filter_reset(filter, signals);
	band_kernels()->adapt(filter, signals, min_long(frames, signals->frames) - 1, -1, scratch);
}

void band_canceller_run(struct band_canceller *canceller, const struct band_signals *signals,
                        long next_start, struct band_work *work, struct cell *residual,
                        struct level *doubt)
{
	const struct band_kernels *kernels = band_kernels();

	if (!canceller->trained) {
		train(&canceller->slow, signals, signals->frames, residual);
		train(&canceller->fast, signals, 128, residual);
		canceller->trained = true;
	}
	run_both_ways(&canceller->slow, signals, next_start, work, residual);
	kernels->add_distance(doubt, 0, 1, residual, work->backward, signals->frames);
	kernels->blend(residual, work->backward, signals, 0, work->levels);
	if (canceller->fast.taps) {
		run_both_ways(&canceller->fast, signals, next_start, work, work->fast);
		kernels->blend(work->fast, work->backward, signals, 0, work->levels);
		memcpy(work->backward, residual, signals->frames * sizeof *residual);
		kernels->blend(residual, work->fast, signals, FAST_MARGIN, work->levels);
		kernels->add_distance(doubt, 1, 0.3f, residual, work->backward, signals->frames);
	}
	kernels->blend(residual, signals->mic, signals, MIC_MARGIN, work->levels);
}
