/* Runs the body of a tool in a child process, since the command layer prints and exits. */
#ifndef CLI_TESTING_H
#define CLI_TESTING_H

#include "cli/run.h"
#include "io/testing.h"

struct outcome {
	int status; /* as a shell gives it: 128 and more for a signal */
	const char *output, *messages;
};

/*
 * A tool named "tool" with these options and two inputs at most: run_start on the words of
 * `arguments`, the body unless it is NULL, then run_finish.
 */
struct outcome test_run_tool(const struct option_spec *options, const char *arguments,
                             void (*body)(struct operands operands));

#endif
