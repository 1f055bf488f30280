/*
 * Two searches run until the lock is firm: one on the low band over all delays, and one on a
 * wider band, which finds a short delay sooner.
 */
#include "align/live_lock.h"

#include <stdlib.h>

#include "align/warp.h"
#include "core/numeric.h"

/* Evidence fades in about 1.6 s. */
#define KEEP_PER_FRAME 0.99f

/* Set so that unrelated voices almost never lock. */
#define LOCK_SIGMAS 6.5
#define UNLOCK_SIGMAS 4
#define FIRM_SIGMAS 11
#define RELOCK_SIGMAS 8
#define DOUBTED_SIGMAS 10
#define RESTART_SIGMAS 15
#define LEAST_CREST 3.0
#define DIFFUSE_EXCESS 4.5

/* In low samples: the filter starts this long before the echo, and can follow it this far. */
#define LEAD 24
#define REACH_AFTER 160

#define LONGEST_LATENESS LOW_RATE_HZ

/* The wide search covers delays up to a second, for the first 5 s that the reference sounds. */
#define WIDE_RATE_HZ 16000
#define WIDE_FRAMES 1250
#define WIDE_KEEP 0.98f
#define WIDE_CREST 3

/* Just after a new and far louder sound, a shorter memory and less evidence will do. */
#define ONSET_RATIO 4
#define ONSET_BLOCKS 3
#define ONSET_KEEP 0.5f
#define ONSET_SIGMAS 5.8

/* The low band has this long to bear out the wide one. */
#define GRACE_FRAMES 20

/* A lost lock is firm if it returns with this evidence after half a second or more. */
#define RETURN_SIGMAS 5.5
#define ABSENCE_FRAMES 30

/* Once firmly locked there is no hurry, and frames are cheaper several at a time. */
#define FIRM_BATCH 8

struct live_lock *live_lock_create(int rate_hz, long max_delay_frames)
{
	struct live_lock *lock = memory_alloc(1, sizeof *lock);

	lock->mic = low_band_create(rate_hz, LOW_RATE_HZ);
	lock->ref = low_band_create(rate_hz, LOW_RATE_HZ);
	lock->max_delay = max_delay_frames / lock->mic.factor;
	lock->search = delay_search_create(&lock->mic.tape, &lock->ref.tape, 0, lock->max_delay,
	                                   CLICK_FRAMES);
	lock->reverse_search = delay_search_create(&lock->ref.tape, &lock->mic.tape, 0,
	                                           LONGEST_LATENESS, CLICK_FRAMES);
	lock->wide_mic = low_band_create(rate_hz, WIDE_RATE_HZ);
	lock->wide_ref = low_band_create(rate_hz, WIDE_RATE_HZ);
	lock->wide_search =
	        delay_search_create(&lock->wide_mic.tape, &lock->wide_ref.tape, 0,
	                            min_long(max_delay_frames, rate_hz) / lock->wide_mic.factor,
	                            CLICK_FRAMES * fmin((double)rate_hz / WIDE_RATE_HZ, 1));
	lock->wide_frames_left = WIDE_FRAMES;
	lock->searching = true;
	return lock;
}

void live_lock_destroy(struct live_lock *lock)
{
	delay_search_destroy(lock->search);
	delay_search_destroy(lock->reverse_search);
	delay_search_destroy(lock->wide_search);
	low_band_free(&lock->wide_mic);
	low_band_free(&lock->wide_ref);
	low_band_free(&lock->mic);
	low_band_free(&lock->ref);
	free(lock);
}

static void watch_for_late_reference(struct live_lock *lock, long end_frame)
{
	if (end_frame - lock->next_reverse_frame < SEARCH_BATCH)
		return;

	struct delay_candidate found = delay_search_add(
	        lock->reverse_search, end_frame - SEARCH_BATCH, SEARCH_BATCH, 0.9f);

	lock->next_reverse_frame = end_frame;
	lock->reference_late |=
	        found.sigmas > FIRM_SIGMAS && found.crest > LEAST_CREST && found.delay > LEAD;
}

/* Delays over a second are rare, and there are many of them for chance to choose from. */
static double strength(struct delay_candidate found)
{
	double sigmas = found.crest > LEAST_CREST ? found.sigmas : 0;

	if (found.excess > DIFFUSE_EXCESS)
		sigmas = fmax(sigmas, LOCK_SIGMAS);
	if (found.delay < -2)
		return 0;
	return found.delay < LOW_RATE_HZ ? sigmas : sigmas - 2;
}

/* A filter that has worked, and shows no fault, is probably only hearing the near end. */
static double sigmas_to_move(const struct live_lock *lock, enum filter_health health)
{
	if (lock->state == LOCK_FIRM && health == FILTER_DOUBTED)
		return DOUBTED_SIGMAS;
	if (lock->state == LOCK_FIRM || lock->reference_late)
		return RELOCK_SIGMAS;
	return LOCK_SIGMAS + lock->caution_sigmas;
}

static bool judge(struct live_lock *lock, struct delay_candidate found, enum filter_health health,
                  double *delay_frames)
{
	double factor = (double)lock->mic.factor, moved = found.delay - *delay_frames / factor;
	double sigmas = strength(found);
	/* With hardly any delay the filter cannot follow drift, so it moves if the echo allows. */
	bool can_move = (lock->state == LOCK_TENTATIVE || *delay_frames < 2 * WARP_REACH) &&
	                found.onset - *delay_frames / factor >
	                        (lock->state == LOCK_TENTATIVE ? 2 : 1.5) * LEAD;
	bool is_new = lock->state == LOCK_NONE || moved < 0 || moved > REACH_AFTER || can_move;

	lock->grace_frames--;
	if (lock->state == LOCK_TENTATIVE && lock->grace_frames < 0 && sigmas < UNLOCK_SIGMAS) {
		lock->state = LOCK_NONE;
		lock->grace_frames = 0;
		lock->caution_sigmas = fmin(lock->caution_sigmas + 1, 2);
	}
	if (lock->state == LOCK_TENTATIVE && !is_new && sigmas > FIRM_SIGMAS)
		lock->state = LOCK_FIRM;
	/* A faint echo fades in each pause; chance would not bring back the very same delay. */
	if (lock->state == LOCK_NONE && lock->caution_sigmas > 0 &&
	    lock->grace_frames < -ABSENCE_FRAMES && fabs(moved - LEAD) < LEAD &&
	    sigmas > RETURN_SIGMAS) {
		lock->state = LOCK_FIRM;
		return true;
	}
	if (lock->state == LOCK_FIRM && !is_new)
		return (health == FILTER_IDLE && sigmas > RESTART_SIGMAS) ||
		       (health == FILTER_WRONG && sigmas > RELOCK_SIGMAS);
	if (!is_new || sigmas <= sigmas_to_move(lock, health))
		return false;

	double delay = fmax(found.onset - LEAD, 0) * factor;

	if (lock->state == LOCK_NONE)
		lock->state = LOCK_TENTATIVE;
	else if (delay == *delay_frames)
		return false;
	*delay_frames = delay;
	return true;
}

static bool catch_onset(struct live_lock *lock, const struct tape *mic, const struct tape *ref,
                        double *delay_frames)
{
	lock->wide_mic.tape.keep_from = lock->wide_ref.tape.keep_from =
	        lock->wide_mic.tape.end - 2L * WIDE_RATE_HZ;
	low_band_follow(&lock->wide_mic, mic);
	low_band_follow(&lock->wide_ref, ref);

	const struct tape *wide = &lock->wide_ref.tape;
	long first = lock->next_wide_frame, frames = wide->end / SEARCH_HOP - first;
	double mic_energy = vector_energy(tape_at(&lock->wide_mic.tape, 0, first * SEARCH_HOP),
	                                  frames * SEARCH_HOP);

	lock->next_wide_frame += frames;
	if (vector_kernels()->peak(tape_at(wide, 0, first * SEARCH_HOP), frames * SEARCH_HOP) > 0)
		lock->wide_frames_left -= frames;
	lock->rising_blocks--;
	if (mic_energy > ONSET_RATIO * lock->loudest_mic)
		lock->rising_blocks = ONSET_BLOCKS;
	lock->loudest_mic = fmax(lock->loudest_mic, mic_energy);
	if (lock->state != LOCK_NONE)
		return false;

	bool is_onset = lock->rising_blocks > 0;
	struct delay_candidate found = delay_search_add(lock->wide_search, first, frames,
	                                                is_onset ? ONSET_KEEP : WIDE_KEEP);

	if (found.sigmas < (is_onset ? ONSET_SIGMAS : LOCK_SIGMAS) + lock->caution_sigmas ||
	    found.crest < WIDE_CREST || found.delay < 0)
		return false;
	lock->state = LOCK_TENTATIVE;
	lock->grace_frames = GRACE_FRAMES;
	*delay_frames = fmax(
	        found.onset * (double)lock->wide_mic.factor - (double)(LEAD * lock->mic.factor), 0);
	return true;
}

bool live_lock_update(struct live_lock *lock, const struct tape *mic, const struct tape *ref,
                      enum filter_health health, double *delay_frames)
{
	long history = max_long(lock->max_delay, LONGEST_LATENESS) + 4 * SEARCH_BATCH * SEARCH_HOP;

	lock->mic.tape.keep_from = lock->ref.tape.keep_from = lock->mic.tape.end - history;
	low_band_follow(&lock->mic, mic);
	low_band_follow(&lock->ref, ref);

	long end_frame = lock->mic.tape.end / SEARCH_HOP, frames = end_frame - lock->next_frame;

	if (health == FILTER_WORKS) {
		lock->state = LOCK_FIRM;
		lock->searching = false;
		lock->wide_frames_left = 0;
		lock->next_frame = end_frame;
		return false;
	}
	if (lock->state == LOCK_FIRM || lock->reference_late)
		lock->wide_frames_left = 0;
	if (lock->wide_frames_left > 0 && catch_onset(lock, mic, ref, delay_frames))
		return true;
	if (!lock->searching)
		delay_search_restart(lock->search);
	lock->searching = true;
	if (lock->state != LOCK_FIRM && !lock->reference_late)
		watch_for_late_reference(lock, end_frame);
	if (frames < (lock->state == LOCK_FIRM ? FIRM_BATCH : 1))
		return false;
	lock->next_frame = end_frame;
	return judge(lock,
	             delay_search_add(lock->search, end_frame - frames, frames,
	                              powf(KEEP_PER_FRAME, (float)frames)),
	             health, delay_frames);
}
