/* Finds an echo's delay as the sound arrives, and again when it changes. */
#ifndef ALIGN_LIVE_LOCK_H
#define ALIGN_LIVE_LOCK_H

#include <stdbool.h>

#include "align/delay_search.h"

enum lock_state {
	LOCK_NONE,
	LOCK_TENTATIVE, /* given up if the evidence fades */
	LOCK_FIRM,
};

enum filter_health {
	FILTER_WORKS,    /* which spares the search */
	FILTER_UNPROVEN, /* it has not worked yet */
	FILTER_DOUBTED,  /* it removes little, as it also does under near-end speech */
	FILTER_WRONG,    /* its estimate is of another path or delay */
	FILTER_IDLE,     /* it has learnt that there is no echo */
};

struct live_lock {
	struct low_band mic, ref;
	struct delay_search *search;
	struct delay_search *reverse_search; /* for a reference that comes after its echo */
	/* A wider band with a short memory, to catch the echo's very first block. */
	struct low_band wide_mic, wide_ref;
	struct delay_search *wide_search;
	long next_wide_frame, wide_frames_left, rising_blocks;
	double loudest_mic;
	double caution_sigmas; /* asked for on top, after false locks */
	long grace_frames; /* for which a tentative lock needs no support; then minus those since it
	                      was lost */
	long max_delay;    /* in low samples */
	long next_frame, next_reverse_frame;
	bool searching;
	enum lock_state state;
	bool reference_late;
};

struct live_lock *live_lock_create(int rate_hz, long max_delay_frames);
void live_lock_destroy(struct live_lock *lock);

/*
 * Call after each block.
 * Returns true, and sets *delay_frames, if the filter should start again at a new delay.
 */
bool live_lock_update(struct live_lock *lock, const struct tape *mic, const struct tape *ref,
                      enum filter_health health, double *delay_frames);

#endif
