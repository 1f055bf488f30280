/* Filters and frequency responses named on the command line. These exit on failure. */
#ifndef CLI_FILTERS_H
#define CLI_FILTERS_H

#include "dsp/frequency_response.h"
#include "io/filter_file.h"

struct filter_info {
	const char *name;          /* for messages */
	int file_rate_hz;          /* 0 for text */
	long lead_frames;          /* taps ahead of time zero, which only resampling adds */
	struct matrix_shape shape; /* from the file's note */
};

/*
 * Audio is resampled to rate_hz with its gain kept, and text is taken to be at that rate. With a
 * rate of 0, audio keeps its own and text is refused. raw and info may be NULL.
 */
struct audio load_filter(const char *path, const struct raw_format *raw, int rate_hz,
                         struct filter_info *info);

/* As load_filter, without the taps that resampling adds ahead of time zero. */
struct audio load_causal_filter(const char *path, int rate_hz, struct filter_info *info);

/* A NULL path gives the flat response. */
struct frequency_response load_frequency_response(const char *path);

#endif
