/* Files and pipes for tests. Each test has a process and an empty working folder of its own. */
#ifndef IO_TESTING_H
#define IO_TESTING_H

#include <string.h>

#include "core/audio.h"
#include "core/testing.h"
#include "io/audio_reader.h"

struct bytes {
	unsigned char *data; /* with a zero after the last, so that text is a string */
	long count;
};

/* Moves to the working folder. The functions below do so too. */
void test_enter_folder(void);

/* Entries of the working folder, hidden ones included. */
int test_count_files(void);

/* These two return a name to open: `path`, or that of a pipe which a child process fills. */
const char *test_file(const char *path, const void *data, long count);
const char *test_pipe(const void *data, long count);

/* From test_arena. */
struct bytes test_contents(const char *path);

/* Loads a whole input; info may be NULL. */
int test_load(const char *path, struct audio *audio, struct audio_info *info, struct error *error);

#define ck_assert_contains(text, part)                                                             \
	ck_assert_msg(strstr((const char *)(text), part), "'%.1000s' lacks '%s'",                  \
	              (const char *)(text), part)

#endif
