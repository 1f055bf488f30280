/* How both cancellers divide the spectrum. A band is about 31 Hz wide at any rate. */
#ifndef ECHO_BANDS_H
#define ECHO_BANDS_H

#include "echo/canceller.h"

/* Who is talking, and how the filter is wrong, are judged under this. */
#define VOICE_TOP_HZ 4000

/* How many tiles start under a frequency. */
long tiles_under(const struct echo_config *config, double hz);

/* The length of a tile's echo filter, in hops. */
long tail_frames(const struct echo_config *config, long tile);

#endif
