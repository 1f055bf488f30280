/*
 * While blocks match the template of the path, each gives a sighting. When they stop matching,
 * the wide search runs; what it finds must then match on blocks that it has not seen.
 */
#include "align/tracker.h"

#include <stdlib.h>
#include <string.h>

#include "core/numeric.h"

#define FRAMES_PER_BLOCK (MATCH_HOP / SEARCH_HOP)
#define SEED_BLOCKS 3
#define STRAY_GAP 4

/* A candidate is worth a trial, or needs only one match in it, or is certain. */
#define TRIAL_SIGMAS 5.5
#define LIKELY_SIGMAS 7.5
#define CERTAIN_SIGMAS 12
#define LEAST_CREST 3.3
#define TRIAL_EXCESS 2.5
#define CERTAIN_EXCESS 4
#define VOTE_SIGMAS 4.6
#define MATCHES_TO_PASS 3

/* A new path this near the old delay, in low samples, is within the echo filter's reach. */
#define REACH_BEFORE 64
#define REACH_AFTER 240

/* Kept from before the oldest block, however old, to carry the drift through silence. */
#define OLD_SIGHTINGS 48

struct tracker tracker_create(const struct tape *mic, const struct tape *ref, long max_delay)
{
	return (struct tracker){
	        .search = delay_search_create(mic, ref, -max_delay, max_delay, CLICK_FRAMES),
	        .matcher = path_matcher_create(mic, ref),
	        .max_delay = max_delay};
}

void tracker_free(struct tracker *tracker)
{
	delay_search_destroy(tracker->search);
	path_matcher_destroy(tracker->matcher);
	free(tracker->sightings);
}

static void record(struct tracker *tracker, struct sighting sighting)
{
	long place = tracker->count++;

	if (tracker->count > tracker->capacity) {
		tracker->capacity = 2 * tracker->count;
		tracker->sightings =
		        memory_resize(tracker->sightings, tracker->capacity, sizeof sighting);
	}
	for (; place > 0 && tracker->sightings[place - 1].time > sighting.time; place--)
		tracker->sightings[place] = tracker->sightings[place - 1];
	tracker->sightings[place] = sighting;
}

/* Measures a block and moves the trend to it. `gain` is the share of the drift's error taken. */
static bool follow(struct tracker *tracker, long block, struct delay_trend *trend, double gain,
                   struct sighting *seen)
{
	*seen = (struct sighting){.time = (double)block * MATCH_HOP};
	if (!path_matcher_measure(tracker->matcher, block, *trend, &seen->delay, &seen->variance))
		return false;

	double span = seen->time - trend->time;
	double drift_error = span ? (seen->delay - delay_at(*trend, seen->time)) / span : 0;
	double drift =
	        trend->drift + (fabs(drift_error) < MAX_TREND_DRIFT ? gain * drift_error : 0);

	*trend = (struct delay_trend){seen->time, seen->delay,
	                              clamp(drift, -MAX_TREND_DRIFT, MAX_TREND_DRIFT)};
	return true;
}

static bool sight(struct tracker *tracker, long block, struct delay_trend *trend)
{
	struct sighting seen;
	bool matched = follow(tracker, block, trend, 0.1, &seen);

	if (matched)
		record(tracker, seen);
	return matched;
}

/* Takes up a trend from `block` on, after tracing it back through the blocks that were missed. */
static void adopt(struct tracker *tracker, long oldest_block, long block, struct delay_trend trend)
{
	tracker->trend = trend;
	for (long b = block; b >= max_long(oldest_block, tracker->first_missed); b--)
		sight(tracker, b, &trend);
	tracker->locked = true;
	tracker->first_missed = tracker->next_block = block + 1;
	tracker->searches = 0;
}

static void learn_up_to(struct tracker *tracker, long block, struct delay_trend trend)
{
	for (long b = block - SEED_BLOCKS + 1; b <= block; b++)
		path_matcher_learn(tracker->matcher, b, trend);
}

static void try_new_path(struct tracker *tracker, long oldest_block, long block,
                         struct delay_trend trend, int matches_needed)
{
	long last = block + 1, first_new = tracker->count;
	int matches = 0;
	struct sighting seen;

	path_matcher_renew(tracker->matcher);
	learn_up_to(tracker, block, trend);
	/* The very next block overlaps the seed, so it proves nothing. */
	for (long b = block + 2; b < block + TRACKER_AHEAD_BLOCKS; b++) {
		if (follow(tracker, b, &trend, matches ? 1.0 / matches : 0, &seen)) {
			matches++;
			last = b;
		}
	}

	bool proven = matches >= (tracker->locked ? MATCHES_TO_PASS : matches_needed);
	bool reversed = proven && !tracker->locked && trend.delay < 0 &&
	                path_matcher_is_reversed(tracker->matcher);

	tracker->reversed |= reversed;
	if (!proven || reversed) {
		path_matcher_revert(tracker->matcher);
		return;
	}
	adopt(tracker, oldest_block, last, trend);
	if (tracker->count == first_new)
		record(tracker,
		       (struct sighting){.time = trend.time, .delay = trend.delay, .variance = 1});
	/* Nothing before the earliest sighting can show it to be a stray, so those after it must.
	 */
	struct sighting *first = &tracker->sightings[first_new];

	while (tracker->count - first_new > 2 && fabs(first[0].delay - first[1].delay) > STRAY_GAP)
		memmove(first, first + 1, (--tracker->count - first_new) * sizeof *first);
	first->new_path = true;
}

/* Short searches survive a fast drift and long ones find a weak echo, so they take turns. */
static long search_blocks(const struct tracker *tracker)
{
	return tracker->searches % 3 == 2 ? 16 : 4;
}

/* A faint or moving echo never stands out, but separate searches keep finding it. */
static bool recurs(struct tracker *tracker, struct delay_candidate found)
{
	struct delay_candidate *present = &tracker->best[tracker->searches % REMEMBERED_SEARCHES];
	int agreeing = 0;

	if (found.sigmas < VOTE_SIGMAS || found.crest < LEAST_CREST)
		return false;
	if (found.sigmas > present->sigmas)
		*present = found;
	for (const struct delay_candidate *other = tracker->best;
	     other < tracker->best + REMEMBERED_SEARCHES; other++)
		agreeing += other != present && other->sigmas > 0 &&
		            fabs(other->delay - found.delay) < REACH_BEFORE;
	return agreeing >= 2;
}

static void search(struct tracker *tracker, long oldest_block, long block)
{
	if (tracker->searches == 0 || block - tracker->search_start >= search_blocks(tracker)) {
		delay_search_restart(tracker->search);
		tracker->search_start = block;
		tracker->searches++;
		tracker->best[tracker->searches % REMEMBERED_SEARCHES].sigmas = 0;
	}

	struct delay_candidate found =
	        delay_search_add(tracker->search, block * FRAMES_PER_BLOCK, FRAMES_PER_BLOCK, 1);
	double sigmas = found.crest > LEAST_CREST ? found.sigmas : 0;
	struct delay_trend trend = {(double)block * MATCH_HOP, found.delay, tracker->trend.drift};
	double moved = found.delay - delay_at(tracker->trend, trend.time);
	bool certain =
	        sigmas > CERTAIN_SIGMAS || found.excess > CERTAIN_EXCESS || recurs(tracker, found);
	struct sighting seen;

	if (!certain && sigmas < TRIAL_SIGMAS && found.excess < TRIAL_EXCESS)
		return;
	if (tracker->locked && moved > -REACH_BEFORE && moved < REACH_AFTER) {
		learn_up_to(tracker, block - 1, tracker->trend);
		tracker->searches = 0;
	} else if (tracker->locked && follow(tracker, block, &trend, 0, &seen) &&
	           follow(tracker, block + 2, &trend, 0, &seen)) {
		adopt(tracker, oldest_block, block + 2, trend);
	} else {
		try_new_path(tracker, oldest_block, block, trend,
		             certain                  ? 0
		             : sigmas > LIKELY_SIGMAS ? 1
		                                      : MATCHES_TO_PASS);
	}
}

static void drop_old_sightings(struct tracker *tracker, long oldest_block)
{
	long old = 0;

	while (old < tracker->count &&
	       tracker->sightings[old].time < (double)oldest_block * MATCH_HOP)
		old++;
	if (old > OLD_SIGHTINGS) {
		tracker->count -= old - OLD_SIGHTINGS;
		memmove(tracker->sightings, tracker->sightings + old - OLD_SIGHTINGS,
		        tracker->count * sizeof *tracker->sightings);
	}
}

void tracker_advance(struct tracker *tracker, long oldest_block, long end_block)
{
	drop_old_sightings(tracker, oldest_block);
	while (tracker->next_block < end_block) {
		long block = tracker->next_block++;

		if (tracker->locked && sight(tracker, block, &tracker->trend)) {
			tracker->first_missed = block + 1;
			tracker->searches = 0;
		} else if (!tracker->locked || block >= tracker->first_missed + 2) {
			search(tracker, oldest_block, block);
		}
	}
}
