#include "cli/plot.h"

#include <unistd.h>

#include "cli/testing.h"
#include "core/numeric.h"

static const struct option_spec options[] = {PLOT_OPTION("lines"), {0}};

static void draw_degenerate_lines(struct operands operands)
{
	static const double rising[] = {0, 1, 2}, constant[] = {-300, -300, -300}, zero[3],
	                    gaps[] = {NAN, 5, INFINITY};
	const double *const lines[] = {rising, constant, zero, gaps};

	(void)operands;
	for (int log_x = 0; log_x < 2; log_x++) {
		for (int i = 0; i <= COUNT_OF(lines); i++) {
			plot_panel((struct panel){"time (s)", "the room's level", .log_x = log_x});
			if (i < COUNT_OF(lines))
				plot_line("it's `pwd`", rising, lines[i], 3);
		}
	}
}

TEST(constant_lone_and_absent_points_draw_without_complaint)
{
	struct outcome outcome = test_run_tool(options, "--plot -", draw_degenerate_lines);

	ck_assert_str_eq(outcome.messages, "");
	ck_assert_contains(outcome.output, "it's `pwd`");
	ck_assert_contains(outcome.output, "</svg>");
}

TEST(the_extension_picks_the_format_and_the_name_never_reaches_gnuplot)
{
	ck_assert_str_eq(test_run_tool(options, "--plot '\"`x`.png", NULL).messages, "");
	ck_assert_mem_eq(test_contents("'\"`x`.png").data, "\x89PNG", 4);
	ck_assert_int_eq(test_run_tool(options, "--plot out.jpg", NULL).status, 2);
}

TEST(a_full_disk_fails_the_plot)
{
	test_enter_folder();
	ck_assert_int_eq(symlink("/dev/full", "out.svg"), 0);
	ck_assert_contains(test_run_tool(options, "--plot out.svg", NULL).messages, "No space");
}
