#include "cli/options.h"

#include "cli/streams.h"
#include "cli/testing.h"
#include "core/numeric.h"

static long taps = 8;
static double gain;
static int colour;
static bool live;
static struct band_hz band;

static const struct option_spec options[] = {
        {"taps", 'n', "N", "length", .integer = &taps, .min = 1, .max = 100},
        {"gain", 0, "DB", "gain", .real = &gain, .min = -20, .max = 20},
        {"colour", 0, "NAME", "a help text so long that it cannot stay on one line of a terminal",
         .choice = &colour, .choices = (const char *const[]){"white", "pink", NULL}},
        {"live", 0, NULL, "no look-ahead", .flag = &live},
        {"band", 0, "LO:HI", "band", .custom = &band, .parse = parse_band},
        OUTPUT_OPTION("audio"),
        PAIR_OPTIONS("what was played"),
        REPORT_OPTION,
        {0},
};

static void print_values(struct operands operands)
{
	printf("%ld %g %d %d %g:%g %d %s", taps, gain, colour, live, band.low, band.high,
	       option_given("taps"), operands.paths[operands.count - 1]);
}

TEST(values_reach_their_targets)
{
	ck_assert_str_eq(test_run_tool(options, "", print_values).output, "8 0 0 0 0:0 0 -");
	ck_assert_str_eq(test_run_tool(options,
	                               "a -n12 --gain -1.5 --col=pink --live --band 20:2e3 -- -b",
	                               print_values)
	                         .output,
	                 "12 -1.5 1 1 20:2000 1 -b");
}

TEST(bad_usage_names_the_option_and_what_it_takes)
{
	static const char *const cases[][2] = {
	        {"-n 0", "--taps: '0' is not a whole number from 1 to 100"},
	        {"-n 1.5", "whole number"},
	        {"-n 18446744073709551617", "whole number"},
	        {"--gain nan", "--gain: 'nan' is not a number from -20 to 20"},
	        {"--gain 3dB", "not a number"},
	        {"--colour red", "not one of white, pink"},
	        {"--band 200:100", "LO:HI"},
	        {"--band 200", "LO:HI"},
	        {"--taps", "--taps needs a value"},
	        {"--live=yes", "takes no value"},
	        {"--nonsense", "--nonsense: unknown"},
	        {"-x", "-x: no such option"},
	        {"-\xc3\xa9", "no such option"},
	        {"--output=", "empty"},
	        {"a b c", "c: too many operands"},
	        {"-r -", "only one input"},
	        {"--report -", "both write to standard output"},
	        {"--report x -o x", "both write to x"},
	};

	for (int i = 0; i < COUNT_OF(cases); i++) {
		struct outcome outcome = test_run_tool(options, cases[i][0], print_values);

		ck_assert_contains(outcome.messages, cases[i][1]);
		ck_assert(outcome.status == 2 && !*outcome.output && test_count_files() == 0);
	}
}

TEST(help_lists_the_table_within_80_columns)
{
	struct outcome outcome = test_run_tool(options, "--help", print_values);

	ck_assert_int_eq(outcome.status, 0);
	ck_assert_contains(outcome.output, "\n  -n, --taps N ");
	ck_assert_contains(outcome.output, "[white, pink]");
	ck_assert_contains(outcome.output, "--version");
	for (const char *line = outcome.output; *line; line = strchr(line, '\n') + 1)
		ck_assert_int_le(strcspn(line, "\n"), 80);
}
