#include "cli/plot.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/message.h"
#include "core/memory.h"
#include "core/numeric.h"
#include "io/output_file.h"

#define WIDTH_PIXELS 1000
#define PANEL_PIXELS 320

static const struct terminal {
	const char *extension, *name;
	double units_per_pixel;
} terminals[] = {
        {"png", "pngcairo", 1},
        {"svg", "svg background 'white'", 1},
        {"pdf", "pdfcairo", 0.01},
};

static struct {
	const struct terminal *terminal;
	struct output_file *file;
	FILE *script; /* the data, as it arrives */
	FILE *commands;
	char *command_text;
	size_t command_bytes;
	int panels, lines, lines_in_panel;
} plot;

/* Returns whether gnuplot read the script and succeeded. */
static bool run_gnuplot(void)
{
	char *const argv[] = {"gnuplot", "--default-settings", NULL};
	posix_spawn_file_actions_t actions;
	pid_t child;
	int status;

	if (fseek(plot.script, 0, SEEK_SET) != 0 || ferror(plot.script))
		fail("%s: cannot write a temporary file", plot.file->name);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(plot.script), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, fileno(plot.file->stream), STDOUT_FILENO);
	int problem = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	if (problem)
		fail("%s: --plot needs gnuplot: %s", plot.file->name, strerror(problem));
	return TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0;
}

void plot_open(const char *path)
{
	const char *extension = strcmp(path, "-") == 0 ? "svg" : path_extension(path);
	struct error error;

	for (int i = 0; i < COUNT_OF(terminals); i++)
		if (strcasecmp(extension, terminals[i].extension) == 0)
			plot.terminal = &terminals[i];
	if (!plot.terminal)
		fail_usage("--plot: %s: the name must end in .png, .svg or .pdf", path);
	plot.file = require_pointer(output_file_open(path, &error), &error);
	plot.script = require_pointer(scratch_file_open(&error), &error);
	plot.commands = memory_require(open_memstream(&plot.command_text, &plot.command_bytes));
	run_gnuplot();
}

bool plot_is_wanted(void)
{
	return plot.file;
}

static void end_panel(void)
{
	if (plot.panels)
		fputs(plot.lines_in_panel ? "\n" : "plot [1:10] [0:1] NaN notitle\n",
		      plot.commands);
	plot.lines_in_panel = 0;
}

void plot_panel(struct panel panel)
{
	if (!plot_is_wanted())
		return;
	end_panel();
	plot.panels++;
	fprintf(plot.commands, "set xlabel '%s'\nset ylabel '%s'\n%s logscale x\n", panel.x_label,
	        panel.y_label, panel.log_x ? "set" : "unset");
	if (panel.y_min < panel.y_max && isfinite(panel.y_max - panel.y_min))
		fprintf(plot.commands, "set yrange [%g:%g]\n", panel.y_min, panel.y_max);
	else
		fputs("set yrange [*:*]\n", plot.commands);
}

void plot_line(const char *label, const double *x, const double *y, long count)
{
	long drawn = 0;

	if (!plot_is_wanted())
		return;
	fprintf(plot.script, "$line%d << END\n", ++plot.lines);
	for (long i = 0; i < count; i++) {
		if (isfinite(x[i]) && isfinite(y[i])) {
			fprintf(plot.script, "%.8g %.8g", x[i], y[i]);
			drawn++;
		}
		fputc('\n', plot.script);
	}
	fputs("END\n", plot.script);
	/* gnuplot refuses a panel with no extent. */
	if (drawn > 1)
		fprintf(plot.commands, "%s $line%d with lines title '%s'",
		        plot.lines_in_panel++ ? "," : "plot", plot.lines, label ? label : "");
}

void plot_finish(void)
{
	if (!plot_is_wanted())
		return;

	double scale = plot.terminal->units_per_pixel;

	end_panel();
	if (fclose(plot.commands) != 0)
		memory_require(NULL);
	/* The offsets keep a constant line from making an empty range. */
	fprintf(plot.script,
	        "set terminal %s noenhanced size %g,%g\nset multiplot layout %d,1\nset grid\n"
	        "set lmargin 11\nset key above\nset autoscale xfix\nset offsets 0,0,0.001,0.001\n"
	        "%sunset multiplot\n",
	        plot.terminal->name, scale * WIDTH_PIXELS, scale * PANEL_PIXELS * plot.panels,
	        plot.panels, plot.command_text);
	if (!run_gnuplot())
		fail("%s: gnuplot could not draw the plot", plot.file->name);
	fclose(plot.script);
	free(plot.command_text);
}
