/* Follows an echo's delay through two low bands, block by block, with room to look back. */
#ifndef ALIGN_TRACKER_H
#define ALIGN_TRACKER_H

#include "align/clock_fit.h"
#include "align/delay_search.h"

/* Blocks past the last one asked for that the tracker may read. */
#define TRACKER_AHEAD_BLOCKS 12

#define REMEMBERED_SEARCHES 6

struct tracker {
	struct delay_search *search;
	struct path_matcher *matcher;
	long max_delay;
	long next_block;
	long first_missed; /* the block after the latest match */
	long search_start; /* the block at which the search last restarted */
	int searches;      /* since the latest match */
	struct delay_candidate best[REMEMBERED_SEARCHES]; /* of each latest search, in a ring */
	bool locked;
	bool reversed; /* what was found looks like the reference echoing the microphone */
	struct delay_trend trend;

	struct sighting *sightings; /* in order of time */
	long count, capacity;
};

struct tracker tracker_create(const struct tape *mic, const struct tape *ref, long max_delay);
void tracker_free(struct tracker *tracker);

/* Goes on up to end_block. On finding an echo it looks back, as far as oldest_block. */
void tracker_advance(struct tracker *tracker, long oldest_block, long end_block);

#endif
