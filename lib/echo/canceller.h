/* Echo cancellation of whole streams, with look-ahead or live. */
#ifndef ECHO_CANCELLER_H
#define ECHO_CANCELLER_H

#include <stdbool.h>

#define ECHO_MIN_RATE_HZ 8000
#define ECHO_MAX_RATE_HZ 192000
#define ECHO_MAX_SPEAKERS 8
#define ECHO_MAX_MICS 32

enum suppression {
	SUPPRESS_OFF,
	SUPPRESS_NORMAL,
	SUPPRESS_STRONG,
};

struct echo_config {
	int rate_hz;
	int speakers, mics;
	double tail_s;
	double max_delay_s;
	enum suppression suppression;
	int threads;
};

/* A stretch of finished output, with the microphone that it came from. */
struct echo_block {
	float *const *mic, *const *out;
	long frames;
	bool aligned; /* an echo has been found, at this delay and drift */
	double delay_s, drift;
	bool far_alone; /* the microphone holds echo and no near end */
};

/* The caller's streams. Neither function returns from a failure. They run one at a time, on any
 * thread. */
struct echo_streams {
	void *state;
	/*
	 * Fills both, with silence after either's end. Returns how many of the microphone's frames
	 * were real, and gives the reference's count too.
	 */
	long (*read)(void *state, float *const *mic, float *const *ref, long frames,
	             long *ref_frames);
	void (*write)(void *state, const struct echo_block *block);
};

struct echo_findings {
	long delay_jumps;
	bool reversed;       /* the reference seems to hold an echo of the microphone */
	bool reference_late; /* live only: it comes after its echo */
	bool distortion;     /* a loudspeaker curve was fitted */
};

/* The frames in a block: at most 16 ms, and quick to transform. */
long echo_hop_frames(int rate_hz);

struct echo_findings echo_cancel_ahead(const struct echo_config *config,
                                       const struct echo_streams *streams);

struct adaptive;
struct error;

/*
 * Reads and writes a block at a time. `filter` replaces the built-in Kalman filter unless it is
 * NULL; its divergence is the only failure.
 */
int echo_cancel_live(const struct echo_config *config, struct adaptive *filter,
                     const struct echo_streams *streams, struct echo_findings *findings,
                     struct error *error);

#endif
