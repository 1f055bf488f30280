/*
 * Buffered input from files and pipes. While it waits for one pipe it takes in what the others
 * offer, so that one writer feeding several FIFOs cannot deadlock, and it flushes all output,
 * so that a live pipeline stays prompt.
 */
#ifndef IO_BYTE_INPUT_H
#define IO_BYTE_INPUT_H

#include <stdbool.h>
#include <stdint.h>

#include "core/error.h"

struct byte_input {
	const char *name; /* for messages */
	int fd;
	bool is_pipe;     /* arrived as anything but a regular file */
	bool ended;       /* nothing lies beyond the buffer */
	int64_t size;     /* of a regular or spooled file, else -1 */
	int64_t position; /* of the next byte */
	unsigned char *buffer;
	long start, end, capacity;
	bool claimed; /* opened, rather than only announced */
	struct byte_input *next;
};

/* "standard input" for "-". */
const char *input_name(const char *path);

/* Call for every input before reading any: the writer of a FIFO may wait for it to be opened. */
void byte_input_announce(const char *path);

struct byte_input *byte_input_open(const char *path, struct error *error);
void byte_input_close(struct byte_input *input);

/* Waits for `wanted` bytes or the end. Returns how many are at hand, maybe more, or -1. */
long byte_input_peek(struct byte_input *input, long wanted, const unsigned char **bytes,
                     struct error *error);

/* Passes over bytes that are at hand. */
void byte_input_skip(struct byte_input *input, long count);

/* Makes an input that is still at its start seekable, by way of a temporary file if need be. */
int byte_input_spool(struct byte_input *input, struct error *error);
int byte_input_seek(struct byte_input *input, int64_t position, struct error *error);

/* Makes every input end at what has arrived. Safe in a signal handler. */
void byte_input_interrupt(void);
bool byte_input_interrupted(void);

#endif
