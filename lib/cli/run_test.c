#include "cli/run.h"

#include <signal.h>
#include <stdint.h>

#include "cli/streams.h"
#include "cli/testing.h"
#include "core/numeric.h"

static const struct option_spec options[] = {AUDIO_OUTPUT_OPTIONS("audio"), REPORT_OPTION, {0}};

static int signal_number;

static void report_awkward_values(struct operands operands)
{
	report_text(report_root(), "name", operands.paths[0]);
	report_text(report_root(), "latin", "caf\xe9");
	report_reals(report_root(), "levels_db", (double[]){0.5, NAN, -INFINITY}, 3);
	report_integer(report_element(report_root(), "jumps"), "frame", 1L << 40);
	warning("%s: odd", operands.paths[0]);
	detail("unseen");
}

TEST(the_report_is_json_whatever_it_holds)
{
	struct outcome outcome =
	        test_run_tool(options, "--report report %s\"\\\n", report_awkward_values);
	json_t *report = json_load_file("report", 0, NULL);
	const char *name, *latin, *text;
	json_int_t frame;
	double level;

	ck_assert_str_eq(outcome.messages, "tool: warning: %s\"\\\n: odd\n");
	ck_assert_int_eq(json_unpack(report, "{ss ss s[fnn!] s[{sI}] s[s!]}", "name", &name,
	                             "latin", &latin, "levels_db", &level, "jumps", "frame", &frame,
	                             "warnings", &text),
	                 0);
	ck_assert_str_eq(name, "%s\"\\\n");
	ck_assert_str_eq(latin, "caf?");
	ck_assert(level == 0.5 && frame == 1L << 40);
	json_decref(report);
}

TEST(quiet_keeps_warnings_for_the_report_and_verbose_adds_details)
{
	ck_assert_str_eq(
	        test_run_tool(options, "-q --report report", report_awkward_values).messages, "");
	ck_assert_contains(test_contents("report").data, "-: odd");
	ck_assert_contains(test_run_tool(options, "-v", report_awkward_values).messages, "unseen");
}

static void save_overload(struct operands operands)
{
	(void)operands;
	save_audio(NULL, &(struct audio){8000, 1, 2, (float *[]){(float[]){2, 0}}}, NULL);
}

TEST(the_encoding_follows_the_container_and_clipping_names_a_cure)
{
	ck_assert_str_eq(test_run_tool(options, "-o out.wav", save_overload).messages, "");
	ck_assert_contains(test_run_tool(options, "-o out.flac", save_overload).messages,
	                   "a gain of -6.1 dB");
	ck_assert_str_eq(test_run_tool(options, "-t txt", save_overload).output, "2\n0\n");
	ck_assert_int_eq(test_run_tool(options, "-t flac -e f32", save_overload).status, 2);
}

static void save_and_raise(struct operands operands)
{
	save_overload(operands);
	raise(signal_number);
}

static void save_and_exhaust(struct operands operands)
{
	save_overload(operands);
	test_zeros(INT64_MAX / 2);
}

static void hold_the_signal(struct operands operands)
{
	run_finish_on_signal();
	save_and_raise(operands);
}

LOOP_TEST(a_signal_leaves_nothing_unless_it_is_held, 2)
{
	signal_number = run ? SIGINT : SIGTERM;
	ck_assert_int_eq(test_run_tool(options, "-o out --report report", save_and_raise).status,
	                 128 + signal_number);
	ck_assert_int_eq(test_count_files(), 0);
	ck_assert_int_eq(test_run_tool(options, "-o out --report report", hold_the_signal).status,
	                 128 + signal_number);
	ck_assert_int_eq(test_count_files(), 2);
}

TEST(a_failed_allocation_leaves_nothing)
{
	struct outcome outcome = test_run_tool(options, "-o out --report report", save_and_exhaust);

	ck_assert_str_eq(outcome.messages, "tool: out of memory\n");
	ck_assert(outcome.status == 1 && test_count_files() == 0);
}
