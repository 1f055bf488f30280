/* Finds an echo's delay over a wide range, from as little sound as possible. */
#ifndef ALIGN_DELAY_SEARCH_H
#define ALIGN_DELAY_SEARCH_H

#include "align/low_band.h"

/* Low samples from one frame to the next. Frame f ends at low sample (f + 1) * SEARCH_HOP. */
#define SEARCH_HOP 64

/* The most frames that one call may add. */
#define SEARCH_BATCH 16

/* In a low band, how many frames a click may seem to fill. */
#define CLICK_FRAMES 4

struct delay_candidate {
	double delay;  /* of the strongest arrival, in low samples */
	double onset;  /* of the first strong one */
	double sigmas; /* its height over what chance gives */
	double crest;  /* its height over its neighbours: low for hum, and for a diffuse echo */
	double excess; /* energy near that delay, over that at a typical one */
};

struct delay_search;

/*
 * Delays are in low samples; a negative one puts the reference after its echo. Any two clicks
 * match, so evidence counts as if it came from at least `click_frames`.
 */
struct delay_search *delay_search_create(const struct tape *mic, const struct tape *ref,
                                         long min_delay, long max_delay, double click_frames);
void delay_search_destroy(struct delay_search *search);

/* Forgets all evidence. */
void delay_search_restart(struct delay_search *search);

/* Scales the evidence so far by `keep`, adds that of some frames, and returns the best delay. */
struct delay_candidate delay_search_add(struct delay_search *search, long first_frame, long frames,
                                        float keep);

#endif
