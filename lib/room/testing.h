/* Rooms with known answers, for tests. Everything comes from test_arena. */
#ifndef ROOM_TESTING_H
#define ROOM_TESTING_H

#include "core/testing.h"

/* Noise of unit power that falls 60 dB in t60_frames, over a steady floor. */
float *test_decay(long frames, double t60_frames, double floor_db, unsigned seed);

#endif
