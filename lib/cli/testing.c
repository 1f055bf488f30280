#include "cli/testing.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_WORDS 32

static _Noreturn void act_as_tool(const struct option_spec *options, const char *arguments,
                                  void (*body)(struct operands operands))
{
	const struct tool tool = {"tool", "[INPUT]", "Does nothing.", "tool in.wav", options,
	                          2,      NULL};
	char words[1024], *argv[MAX_WORDS] = {"tool"};
	int argc = 1;

	/* Check's own handlers would end the whole suite, and a shell may have SIGINT ignored. */
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	if (!freopen("/dev/null", "r", stdin) || !freopen("stdout", "w", stdout) ||
	    !freopen("stderr", "w", stderr))
		abort();
	setbuf(stderr, NULL);
	snprintf(words, sizeof words, "%s", arguments);
	for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
		argv[argc++] = word;

	struct operands operands = run_start(&tool, argc, argv);

	if (body)
		body(operands);
	fflush(stdout);
	_exit(run_finish());
}

struct outcome test_run_tool(const struct option_spec *options, const char *arguments,
                             void (*body)(struct operands operands))
{
	int status;

	test_enter_folder();
	fflush(NULL);

	pid_t child = fork();

	if (child == 0)
		act_as_tool(options, arguments, body);
	ck_assert_int_eq(waitpid(child, &status, 0), child);

	struct outcome outcome = {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
	                          (char *)test_contents("stdout").data,
	                          (char *)test_contents("stderr").data};

	unlink("stdout");
	unlink("stderr");
	return outcome;
}
