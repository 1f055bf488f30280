/* What every tool accepts; antiphon(7) states the same figures. */
#ifndef CORE_LIMITS_H
#define CORE_LIMITS_H

#define MIN_RATE_HZ 1000
#define MAX_RATE_HZ 384000
#define MAX_CHANNELS 256

/* Over all channels of a signal held in memory: 1 GiB, or 46 minutes of stereo at 48 kHz. */
#define MAX_LOADED_SAMPLES (1L << 28)

/* 120 dB over full scale. Fourth powers of spectra of such samples still fit a float. */
#define MAX_SAMPLE 1048576.0f

#endif
