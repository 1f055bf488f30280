/*
 * The frame of every rival's driver, in the common subset of C and C++:
 *
 *	DRIVER REFERENCE INPUT SIZE > OUTPUT
 *
 * The inputs are audio files, either of which may be "-". The output is raw 16-bit samples. All
 * three move in large blocks, so that a rival is not charged for system calls.
 */
#ifndef DRIVERS_DRIVER_H
#define DRIVERS_DRIVER_H

#include <sndfile.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STEPS_PER_BLOCK 64

struct driver {
	SNDFILE *reference_file, *input_file;
	SF_INFO reference, input;
	int size; /* SIZE: milliseconds of tail, or taps */
};

/* Takes one step's interleaved frames, and leaves its result in place of the input. */
typedef void driver_step(void *state, const short *reference, short *input);

static inline struct driver driver_open(int argc, char **argv)
{
	struct driver driver;

	memset(&driver, 0, sizeof driver);
	if (argc == 4) {
		driver.reference_file = sf_open(argv[1], SFM_READ, &driver.reference);
		driver.input_file = sf_open(argv[2], SFM_READ, &driver.input);
		driver.size = (int)strtol(argv[3], NULL, 10);
	}
	if (!driver.reference_file || !driver.input_file || driver.size < 1) {
		fprintf(stderr, "usage: %s REFERENCE INPUT SIZE\n", argv[0]);
		exit(2);
	}
	return driver;
}

/* Returns the exit status. */
static inline int driver_run(const struct driver *driver, long step_frames, driver_step *step,
                             void *state)
{
	const long block_frames = STEPS_PER_BLOCK * step_frames;
	const int references = driver->reference.channels, inputs = driver->input.channels;
	short *reference = (short *)calloc(block_frames * references, sizeof(short));
	short *input = (short *)calloc(block_frames * inputs, sizeof(short));
	long count;

	if (!reference || !input)
		abort();
	while ((count = sf_readf_short(driver->input_file, input, block_frames)) > 0) {
		sf_readf_short(driver->reference_file, reference, count);
		for (long at = 0; at < count; at += step_frames)
			step(state, reference + at * references, input + at * inputs);
		fwrite(input, inputs * sizeof(short), count, stdout);
	}
	free(reference);
	free(input);
	return fclose(stdout) != 0;
}

#endif
