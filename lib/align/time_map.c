#include "align/time_map.h"

#include <limits.h>
#include <stdlib.h>

#include "core/numeric.h"

/* In low samples: a smaller disagreement between two stretches is measurement noise. */
#define LARGEST_SEAM 0.1

/* In frames: with steady clocks, a jump this near a whole number is dropped or repeated frames. */
#define WHOLE_JUMP_TOLERANCE 0.2

struct time_map *time_map_create(int rate_hz, long max_delay_frames)
{
	struct time_map *map = memory_alloc(1, sizeof *map);

	map->mic = low_band_create(rate_hz, LOW_RATE_HZ);
	map->ref = low_band_create(rate_hz, LOW_RATE_HZ);
	map->max_delay_frames = max_delay_frames;
	map->tracker =
	        tracker_create(&map->mic.tape, &map->ref.tape, max_delay_frames / map->mic.factor);
	return map;
}

void time_map_destroy(struct time_map *map)
{
	tracker_free(&map->tracker);
	low_band_free(&map->mic);
	low_band_free(&map->ref);
	free(map->pieces);
	free(map);
}

long time_map_ahead_frames(const struct time_map *map)
{
	return max_long(map->max_delay_frames, TRACKER_AHEAD_BLOCKS * MATCH_HOP * map->mic.factor) +
	       2 * MATCH_HOP * map->mic.factor;
}

static long piece_at(const struct time_map *map, long frame)
{
	long low = 0, high = map->count;

	while (high - low > 1) {
		long middle = (low + high) / 2;

		*(map->pieces[middle].time <= (double)frame ? &low : &high) = middle;
	}
	return low;
}

double time_map_delay(const struct time_map *map, long frame)
{
	return delay_at(map->pieces[piece_at(map, frame)], (double)frame) + map->offset;
}

/* A later piece overrules those that it overlaps. */
static void add_piece(struct time_map *map, struct delay_trend trend, double from_time)
{
	double factor = (double)map->mic.factor, time = round(from_time * factor);

	while (map->count > 1 && map->pieces[map->count - 1].time >= time)
		map->count--;
	map->pieces[map->count++] =
	        (struct delay_trend){time, factor * delay_at(trend, time / factor), trend.drift};
}

static double jump_time(struct time_map *map, const struct sighting *before,
                        const struct sighting *after, double first_time)
{
	double time = after->time - MATCH_HOP / 2.0;

	if (!after->new_path && after->time > first_time)
		time = path_matcher_find_jump(map->tracker.matcher, before->trend, after->trend);
	if (after->time > map->last_jump_time + 2 * MATCH_HOP) {
		map->last_jump_time = after->time;
		map->jumps++;
	}
	return time;
}

static void lay_pieces(struct time_map *map, double first_time)
{
	const struct sighting *sightings = map->tracker.sightings;
	long count = map->tracker.count;

	map->pieces = memory_resize(map->pieces, 2 * count + 1, sizeof *map->pieces);
	map->count = 0;
	add_piece(map, sightings->trend, fmin(sightings->time, first_time) - 4 * MATCH_HOP);
	for (long i = 0; i < count; i++) {
		const struct sighting *here = &sightings[i], *next = here + 1;
		struct delay_trend trend = here->trend;

		if (i + 1 < count && !next->jumped)
			trend.drift = (next->trend.delay - trend.delay) / (next->time - here->time);
		if (here->time * (double)map->mic.factor > map->pieces[map->count - 1].time)
			add_piece(map, trend, here->time);
		if (i + 1 < count && next->jumped)
			add_piece(map, next->trend, jump_time(map, here, next, first_time));
	}
}

/* With steady clocks, whole delays spare the reference any interpolation. */
static void round_steady_pieces(struct time_map *map)
{
	for (long i = 0; i < map->count; i++) {
		double delay = map->pieces[i].delay + map->offset;

		if (map->pieces[i].drift == 0 && fabs(delay - round(delay)) < WHOLE_JUMP_TOLERANCE)
			map->pieces[i].delay = round(delay) - map->offset;
	}
}

bool time_map_update(struct time_map *map, const struct tape *mic, const struct tape *ref,
                     long first, long end)
{
	long factor = map->mic.factor, oldest_block = first / factor / MATCH_HOP;

	map->mic.tape.keep_from = (oldest_block - 8) * MATCH_HOP;
	map->ref.tape.keep_from = map->mic.tape.keep_from - map->tracker.max_delay;
	low_band_follow(&map->mic, mic);
	low_band_follow(&map->ref, ref);
	tracker_advance(&map->tracker, oldest_block, divide_up(end, factor * MATCH_HOP));
	if (!map->tracker.locked)
		return false;

	bool continues = map->count > 0;
	double seam = continues ? time_map_delay(map, first) : 0;

	clock_fit(map->tracker.sightings, map->tracker.count);
	lay_pieces(map, (double)first / (double)factor);

	double delay = time_map_delay(map, first);

	if (!continues)
		map->offset = round(delay) - delay;
	else if (fabs(seam - delay) < LARGEST_SEAM * (double)factor)
		map->offset += seam - delay;
	round_steady_pieces(map);
	return true;
}

struct delay_trend time_map_piece(const struct time_map *map, long frame, long *frames_left)
{
	long piece = piece_at(map, frame);
	double delay = delay_at(map->pieces[piece], (double)frame) + map->offset;

	*frames_left =
	        piece + 1 < map->count ? (long)map->pieces[piece + 1].time - frame : LONG_MAX;
	/* Rounding undoes the error of adding the offset to a delay that is meant to be whole. */
	return (struct delay_trend){(double)frame, round(delay * 65536) / 65536,
	                            map->pieces[piece].drift};
}
