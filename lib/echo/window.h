/* The stretch of subband signals that the look-ahead canceller works on at one time. */
#ifndef ECHO_WINDOW_H
#define ECHO_WINDOW_H

#include "echo/band_kernels.h"
#include "echo/canceller.h"

struct echo_window {
	const struct echo_config *config;
	long hop;
	long number;                 /* of its frame 0 in the stream */
	long frames;                 /* in use */
	long first_whole, end_whole; /* as in struct band_signals */
	long ref_lead;               /* frames of the reference before frame 0 */
	struct tiles *ref;           /* one for each loudspeaker */
	struct tiles mic, residual;  /* of one microphone at a time */
	struct level *doubt;         /* laid out as the residual is */
};

/* `ref` receives a pointer for each loudspeaker. */
static inline struct band_signals window_tile(const struct echo_window *window, long tile,
                                              const struct cell **ref)
{
	for (int s = 0; s < window->config->speakers; s++)
		ref[s] = tile_of(&window->ref[s], tile) + window->ref_lead;
	return (struct band_signals){ref, tile_of(&window->mic, tile), window->frames,
	                             window->first_whole, window->end_whole};
}

static inline struct level *window_doubt(const struct echo_window *window, long tile)
{
	return window->doubt + tile * window->residual.frames;
}

#endif
