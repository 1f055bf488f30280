/*
 * In each band the residual's power is fitted to a few cues, on frames where the near end is
 * silent. Which frames those are follows from the fit: the near end is what it cannot explain.
 * So the two alternate, starting from the frames where the linear filter removed most.
 */
#include "echo/suppressor.h"

#include <string.h>

#include "core/numeric.h"
#include "core/parallel.h"
#include "dsp/statistics.h"
#include "echo/presence.h"
#include "echo/residual_kernels.h"

/* The first fit takes the best frames, and is clean if the very best of them hold no surprise. */
#define FIRST_TRUSTED_SHARE 0.4
#define BEST_SHARE 0.15
#define MOST_CLEAN_SCORE 0.12

/* How much of the power a fit starts by taking to be independent of the reference. */
#define WARY_STEADY_PART 0.3f
#define CLEAN_STEADY_PART 0.01f

#define STEPS_PER_ROUND (int)3
#define MOST_FITTED_FRAMES (int)400

/* With fewer frames of the far end alone, a second's worth, the last window's model stands. */
#define FEWEST_FITTED_FRAMES 60

/* The reference is active within 30 dB of its loud frames. */
#define ACTIVE_SHARE 1e-3f

struct suppressor {
	const struct echo_window *window;
	long voice_tiles, blocks;
	struct residual_model *models; /* by microphone, then tile */
	bool *trained;                 /* by microphone */
	struct residual_frame *frames; /* the voice tiles' are kept; then one for each thread */
	struct level *background;      /* likewise */
	struct level *work;            /* by thread */
	float **tile_strict;
	float **tile_scores; /* by voice tile and frame */
	float *broadband, *overload, *echo_level, *strict, *score, *near;
	double *sorted;
	float active_power, loudest_echo;

	/* The present step. */
	int mic;
	int *listed;
	long listed_count;
	bool restart;
	float steady_part;
	bool overheard; /* the near end is in even the best frames, and so in the model */
};

struct suppressor *suppressor_create(struct arena *arena, const struct echo_window *window)
{
	const struct echo_config *config = window->config;
	struct suppressor *s = arena_alloc(arena, 1, sizeof *s);
	long frames = window->mic.frames, blocks = divide_up(frames, BACKGROUND_BLOCK);

	s->window = window;
	s->voice_tiles = window->voice_tiles;
	s->models = arena_alloc(arena, config->mics * window->mic.count, sizeof *s->models);
	s->trained = arena_alloc(arena, config->mics, sizeof *s->trained);
	s->frames = arena_alloc(arena, window->slots * frames, sizeof *s->frames);
	s->background = arena_alloc(arena, window->slots * blocks, sizeof *s->background);
	s->work = arena_alloc(arena, config->threads * blocks, sizeof *s->work);
	s->blocks = blocks;
	s->tile_scores = arena_rows(arena, s->voice_tiles, frames);
	s->broadband = arena_floats(arena, frames);
	s->tile_strict = arena_rows(arena, s->voice_tiles, frames);
	s->overload = arena_floats(arena, frames);
	s->echo_level = arena_floats(arena, frames);
	s->strict = arena_floats(arena, frames);
	s->score = arena_floats(arena, frames);
	s->near = arena_floats(arena, frames);
	s->sorted = arena_doubles(arena, frames);
	s->listed = arena_alloc(arena, frames, sizeof *s->listed);
	return s;
}

static float cell_energy(const struct cell *cell)
{
	return (float)vector_energy((const float *)cell, 2 * TILE_BANDS);
}

void suppressor_hear_reference(struct suppressor *s)
{
	const struct echo_window *window = s->window;
	const struct cell *ref[ECHO_MAX_SPEAKERS];
	float *power = s->broadband;

	memset(power, 0, window->frames * sizeof *power);
	for (long tile = 0; tile < s->voice_tiles; tile++) {
		window_tile(window, tile, ref);
		for (int speaker = 0; speaker < window->config->speakers; speaker++)
			for (long t = 0; t < window->frames; t++)
				power[t] += cell_energy(&ref[speaker][t]);
	}
	for (long t = 1; t < window->frames; t++)
		power[t] += 0.6f * power[t - 1];
	s->active_power = fmaxf(0.8f * s->active_power,
	                        ACTIVE_SHARE * vector_kernels()->peak(power, window->frames) / 10);
}

static bool is_active(const struct suppressor *s, long frame)
{
	return s->broadband[frame] > s->active_power && frame >= s->window->first_whole &&
	       frame < s->window->end_whole;
}

static struct residual_tile open_tile(const struct suppressor *s, long tile, int worker,
                                      const struct cell **ref)
{
	const struct echo_window *window = s->window;
	long slot = window_slot(window, tile, worker);

	return (struct residual_tile){.signals = window_tile(window, tile, ref),
	                              .speakers = window->config->speakers,
	                              .residual = tile_of(&window->residual, slot),
	                              .doubt = window_doubt(window, slot),
	                              .broadband = s->broadband,
	                              .overload = s->overload,
	                              .echo_level = s->echo_level,
	                              .near = s->near,
	                              .background = s->background + slot * s->blocks,
	                              .frames = s->frames + slot * window->mic.frames};
}

static struct residual_model *model_of(const struct suppressor *s, long tile)
{
	return &s->models[s->mic * s->window->mic.count + tile];
}

static void gather(const struct suppressor *s, const struct residual_tile *tile, int worker)
{
	residual_kernels()->gather(tile);
	residual_kernels()->measure_background(tile, s->work + worker * s->blocks);
}

static void fit(const struct suppressor *s, long index, const struct residual_tile *tile, int steps)
{
	if (s->restart)
		residual_kernels()->guess(model_of(s, index), tile, s->listed, s->listed_count,
		                          s->steady_part);
	for (int step = 0; step < steps && s->listed_count; step++)
		residual_kernels()->improve(model_of(s, index), tile, s->listed, s->listed_count);
}

/* Scores each frame by the share of the microphone that the linear filter left. */
static void open_voice_tile(void *context, long index, int worker)
{
	struct suppressor *s = context;
	const struct cell *ref[ECHO_MAX_SPEAKERS];
	struct residual_tile tile = open_tile(s, index, worker, ref);

	gather(s, &tile, worker);
	for (long t = 0; t < tile.signals.frames; t++)
		s->tile_scores[index][t] = logf((cell_energy(&tile.residual[t]) + 1e-24f) /
		                                (cell_energy(&tile.signals.mic[t]) + 1e-24f));
}

static void fit_voice_tile(void *context, long index, int worker)
{
	struct suppressor *s = context;
	const struct cell *ref[ECHO_MAX_SPEAKERS];
	struct residual_tile tile = open_tile(s, index, worker, ref);

	fit(s, index, &tile, STEPS_PER_ROUND);
	residual_kernels()->surprise(model_of(s, index), &tile, s->tile_scores[index],
	                             s->tile_strict[index]);
}

void suppressor_finish_tile(struct suppressor *s, long index, int worker)
{
	const struct cell *ref[ECHO_MAX_SPEAKERS];
	struct residual_tile tile = open_tile(s, index, worker, ref);
	enum suppression suppression = s->window->config->suppression;
	struct gain_rule rule = {
	        .overestimate = (suppression == SUPPRESS_STRONG ? 3.0f : 1.0f) *
	                        (s->overheard ? 0.25f : 1.8f),
	        .floor = suppression == SUPPRESS_STRONG ? 0.02f : 0.1f,
	        .noise_seed = (unsigned)(s->window->number + 1000003 * (index + 1009L * s->mic))};

	if (suppression != SUPPRESS_OFF) {
		if (index >= s->voice_tiles)
			gather(s, &tile, worker);
		fit(s, index, &tile, (int)5);
	}
	residual_kernels()->suppress(model_of(s, index), &tile,
	                             suppression == SUPPRESS_OFF ? NULL : &rule,
	                             tile_of(&s->window->mic, index));
}

/* Low bands weigh more, since a voice in noise shows only there. */
static void average_tiles(const struct suppressor *s, float *mean, float *const *tiles)
{
	long frames = s->window->frames;
	float total = 0;

	memset(mean, 0, frames * sizeof *mean);
	for (long tile = 0; tile < s->voice_tiles; tile++) {
		float weight = 1 / (1.5f + (float)tile);

		vector_kernels()->add_scaled(mean, tiles[tile], weight, frames);
		total += weight;
	}
	vector_kernels()->scale(mean, mean, 1 / (total * TILE_BANDS), frames);
	for (long t = 0; t < frames; t++)
		mean[t] = mean[clamp_long(t, s->window->first_whole,
		                          max_long(s->window->end_whole - 1, 0))];
}

static void score_frames(struct suppressor *s, void (*job)(void *, long, int))
{
	parallel_for(s->window->config->threads, s->voice_tiles, job, s);
	average_tiles(s, s->score, s->tile_scores);
	average_tiles(s, s->strict, s->tile_strict);
}

static void measure_echo(struct suppressor *s)
{
	const struct echo_window *window = s->window;
	float *level = s->echo_level;

	memset(level, 0, window->frames * sizeof *level);
	for (long tile = 0; tile < s->voice_tiles; tile++) {
		for (long t = 0; t < window->frames; t++) {
			struct cell echo;

			vector_kernels()->subtract(
			        (float *)&echo, (float *)(tile_of(&window->mic, tile) + t),
			        (float *)(tile_of(&window->residual, tile) + t), 2 * TILE_BANDS);
			level[t] += cell_energy(&echo) / (float)(s->voice_tiles * TILE_BANDS);
		}
	}
	s->loudest_echo = fmaxf(s->loudest_echo, vector_kernels()->peak(level, window->frames));
	for (long t = 0; t < window->frames; t++)
		s->overload[t] = level[t] * powf(level[t] / (s->loudest_echo + 1e-24f), 2.f);
	smooth_both_ways(s->overload, window->frames, 0.2f);
	for (long t = 1; t < window->frames; t++)
		level[t] = fmaxf(level[t], 0.5f * level[t - 1]);
}

/* Smooths the score, and returns a quantile of it over the active frames. */
static double score_quantile(struct suppressor *s, double share)
{
	long count = 0;

	smooth_both_ways(s->score, s->window->frames, 0.8f);
	for (long t = 0; t < s->window->frames; t += 4)
		if (is_active(s, t))
			s->sorted[count++] = s->score[t];
	return count ? quantile(s->sorted, count, share) : -INFINITY;
}

/* Marks as near end all but the active frames that score lowest. */
static void trust_lowest(struct suppressor *s, double share)
{
	double highest = score_quantile(s, share);

	for (long t = 0; t < s->window->frames; t++)
		s->near[t] = s->score[t] > highest;
}

/* Pauses count, for the echo's decay. */
static bool teaches(const struct suppressor *s, long frame)
{
	return s->near[frame] == 0 &&
	       (is_active(s, frame) || is_active(s, max_long(frame - 16, 0)));
}

/* An even sample of the frames without near end. If they are too few, the last list stands. */
static void list_frames(struct suppressor *s)
{
	long count = 0, active = 0;

	for (long t = s->window->first_whole; t < s->window->end_whole; t++)
		active += teaches(s, t) && is_active(s, t);
	if (active < (s->trained[s->mic] ? FEWEST_FITTED_FRAMES
	              : s->listed_count  ? FEWEST_FITTED_FRAMES / 4
	                                 : 1))
		return;
	for (long t = s->window->first_whole; t < s->window->end_whole; t++)
		if (teaches(s, t))
			s->listed[count++] = (int)t;
	s->listed_count = min_long(count, MOST_FITTED_FRAMES);
	for (long i = 0; i < s->listed_count; i++)
		s->listed[i] = s->listed[i * count / s->listed_count];
}

/* The first model. Returns false if the near end is in even the best frames, and so in the model.
 */
static bool train(struct suppressor *s)
{
	trust_lowest(s, FIRST_TRUSTED_SHARE);
	list_frames(s);
	s->restart = true;
	s->steady_part = WARY_STEADY_PART;
	score_frames(s, fit_voice_tile);
	if (score_quantile(s, BEST_SHARE) > MOST_CLEAN_SCORE)
		return false;
	average_tiles(s, s->score, s->tile_scores);
	return true;
}

void suppressor_judge(struct suppressor *s, int mic)
{
	const struct echo_window *window = s->window;
	float caution = window->config->suppression == SUPPRESS_STRONG ? 2 : 1;
	int rounds = s->trained[mic] ? 2 : 3;

	s->mic = mic;
	s->listed_count = 0;
	s->restart = false;
	measure_echo(s);
	score_frames(s, open_voice_tile);
	s->overheard = !s->trained[mic] && !train(s);
	for (long t = 0; t < window->frames; t++)
		s->near[t] = 1;
	for (int round = 0; round < rounds && !s->overheard; round++) {
		s->restart = false;
		if (round > 0 || s->trained[mic])
			score_frames(s, fit_voice_tile);
		find_near_end(s->near, s->score, s->strict, window->frames, caution);
		list_frames(s);
	}
	s->restart = s->listed_count > 0;
	s->steady_part = s->overheard ? WARY_STEADY_PART : CLEAN_STEADY_PART;
	s->trained[mic] |= !s->overheard && s->listed_count >= FEWEST_FITTED_FRAMES;
}

bool suppressor_far_alone(const struct suppressor *s, long frame)
{
	return s->near[frame] == 0 && is_active(s, frame);
}
