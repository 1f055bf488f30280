/* Where in a reference each frame of a microphone's echo comes from, found with look-ahead. */
#ifndef ALIGN_TIME_MAP_H
#define ALIGN_TIME_MAP_H

#include "align/tracker.h"

struct time_map {
	struct low_band mic, ref;
	struct tracker tracker;
	long max_delay_frames;

	/* In frames. Each holds from its time to the next one's, and the first also before. */
	struct delay_trend *pieces;
	long count;
	double offset; /* added to the tracker's delays, to keep the map continuous */
	long jumps;
	double last_jump_time;
};

struct time_map *time_map_create(int rate_hz, long max_delay_frames);
void time_map_destroy(struct time_map *map);

/* How far past a stretch both streams should have been read, unless they have ended. */
long time_map_ahead_frames(const struct time_map *map);

/*
 * Maps the microphone's frames from first to end. Stretches may overlap, but `first` only moves
 * forward. Returns false while no echo has been found.
 */
bool time_map_update(struct time_map *map, const struct tape *mic, const struct tape *ref,
                     long first, long end);

double time_map_delay(const struct time_map *map, long frame);

/* The trend that holds from this frame, and for how long. */
struct delay_trend time_map_piece(const struct time_map *map, long frame, long *frames_left);

#endif
