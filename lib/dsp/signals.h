/* Test signals of any length, a block at a time. */
#ifndef DSP_SIGNALS_H
#define DSP_SIGNALS_H

#include <stdint.h>

#define SIGNAL_MAX_TONES 256
#define MLS_MIN_ORDER 2
#define MLS_MAX_ORDER 24

/* Channels take turns at a sweep or an MLS, have noises of their own, and share the tones. */
enum signal_kind {
	SIGNAL_SWEEP,
	SIGNAL_MLS,
	SIGNAL_WHITE,
	SIGNAL_PINK,
	SIGNAL_AR1,
	SIGNAL_TONES,
};

struct tone_list {
	int count;
	double hz[SIGNAL_MAX_TONES];
};

/* The signal is `repeats` identical bursts, each followed by a gap. */
struct signal_config {
	enum signal_kind kind;
	int rate_hz;
	int channels;
	long burst_frames; /* for an MLS, 2^order - 1 */
	long gap_frames;
	long repeats;
	double amplitude;       /* RMS for the noises; for the rest, a bound on the peak */
	double low_hz, high_hz; /* sweep, pink, and white unless both are 0 */
	double pole;            /* ar1: between -1 and 1 */
	struct tone_list tones;
	uint64_t seed;
};

struct signal;

long signal_total_frames(const struct signal_config *config);

struct signal *signal_create(const struct signal_config *config);
void signal_destroy(struct signal *signal);

/* Returns the frames of the next block, 0 at the end. The samples last until the next call. */
long signal_next(struct signal *signal, float *const **samples);

#endif
