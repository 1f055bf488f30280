#include "cli/plot.h"

#include <errno.h>
#include <fcntl.h>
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

/* Text that grows in memory. */
struct text {
	FILE *stream;
	char *bytes;
	size_t length;
};

struct extent {
	double low, high;
};

static struct {
	const struct terminal *terminal;
	struct output_file *file;
	FILE *script;         /* the data, as it arrives */
	struct text commands; /* of the panels so far */
	int panels, lines;

	/* Of the latest panel. */
	struct panel panel;
	struct text clauses;
	struct extent x, y;
	int lines_in_panel;
} plot;

static void text_open(struct text *text)
{
	text->stream = memory_require(open_memstream(&text->bytes, &text->length));
}

/* Ends the text by copying it to a stream. */
static void text_move(struct text *text, FILE *to)
{
	if (ferror(text->stream) || fclose(text->stream) != 0)
		memory_require(NULL);
	fputs(memory_require(text->bytes), to);
	free(text->bytes);
}

/* Returns whether gnuplot succeeded. Its picture comes through us: it ignores a full disk. */
static bool run_gnuplot(void)
{
	char *const argv[] = {"gnuplot", "--default-settings", NULL};
	char block[BUFSIZ];
	posix_spawn_file_actions_t actions;
	pid_t child;
	int picture[2], status;

	if (fseek(plot.script, 0, SEEK_SET) != 0 || ferror(plot.script))
		fail("%s: cannot write a temporary file", plot.file->name);
	if (pipe2(picture, O_CLOEXEC) < 0)
		fail("%s: %s", plot.file->name, strerror(errno));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, fileno(plot.script), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, picture[1], STDOUT_FILENO);
	int problem = posix_spawnp(&child, argv[0], &actions, NULL, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(picture[1]);
	if (problem)
		fail("%s: --plot needs gnuplot: %s", plot.file->name, strerror(problem));
	for (ssize_t count;
	     (count = TEMP_FAILURE_RETRY(read(picture[0], block, sizeof block))) > 0;)
		if (fwrite(block, count, 1, plot.file->stream) != 1)
			fail("%s: %s", plot.file->name, strerror(errno));
	close(picture[0]);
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
	text_open(&plot.commands);
	run_gnuplot();
}

bool plot_is_wanted(void)
{
	return plot.file;
}

static void put_quoted(FILE *to, const char *command, const char *label)
{
	fprintf(to, "%s '", command);
	for (; label && *label; label++)
		fprintf(to, *label == '\'' ? "%c'" : "%c", *label);
	fputc('\'', to);
}

static void widen(struct extent *extent, double value)
{
	*extent = (struct extent){fmin(extent->low, value), fmax(extent->high, value)};
}

/* gnuplot warns of a range with no width, and fails if the range is also logarithmic. */
static void put_range(FILE *to, char axis, struct extent extent)
{
	double margin = extent.low ? fabs(extent.low) / 10 : 1;

	if (extent.high - extent.low > 1e-5 * margin)
		fprintf(to, "set %crange [*:*]\nset autoscale xfix\n", axis);
	else
		fprintf(to, "set %crange [%g:%g]\n", axis, extent.low - margin,
		        extent.low + margin);
}

static void end_panel(void)
{
	FILE *to = plot.commands.stream;
	const struct panel *panel = &plot.panel;
	bool is_empty = plot.x.low > plot.x.high;

	fputs("\nunset logscale\n", to);
	put_range(to, 'x', is_empty ? (struct extent){1, 1} : plot.x);
	if (panel->log_x)
		fputs("set logscale x\n", to);
	if (panel->y_min < panel->y_max && isfinite(panel->y_max - panel->y_min))
		fprintf(to, "set yrange [%g:%g]\n", panel->y_min, panel->y_max);
	else
		put_range(to, 'y', is_empty ? (struct extent){0, 0} : plot.y);
	fputs("plot NaN notitle", to);
	text_move(&plot.clauses, to);
	fputc('\n', to);
}

void plot_panel(struct panel panel)
{
	if (!plot_is_wanted())
		return;
	if (plot.panels++)
		end_panel();
	put_quoted(plot.commands.stream, "set xlabel", panel.x_label);
	put_quoted(plot.commands.stream, "\nset ylabel", panel.y_label);
	plot.panel = panel;
	plot.lines_in_panel = 0;
	plot.x = plot.y = (struct extent){INFINITY, -INFINITY};
	text_open(&plot.clauses);
}

void plot_line(const char *label, const double *x, const double *y, long count)
{
	long drawn = 0;

	if (!plot_is_wanted())
		return;
	fprintf(plot.script, "$line%d << END\n", ++plot.lines);
	for (long i = 0; i < count; i++) {
		if (isfinite(x[i]) && isfinite(y[i]) && (x[i] > 0 || !plot.panel.log_x)) {
			fprintf(plot.script, "%.8g %.8g", x[i], y[i]);
			widen(&plot.x, x[i]);
			widen(&plot.y, y[i]);
			drawn++;
		}
		fputc('\n', plot.script);
	}
	fputs("END\n", plot.script);
	if (!drawn)
		return;
	fprintf(plot.clauses.stream, ", $line%d with %s linetype %d", plot.lines,
	        drawn > 1 ? "lines" : "points", ++plot.lines_in_panel);
	put_quoted(plot.clauses.stream, " title", label);
}

void plot_finish(void)
{
	if (!plot_is_wanted())
		return;

	double scale = plot.terminal->units_per_pixel;

	if (!plot.panels)
		plot_panel((struct panel){0});
	end_panel();
	fprintf(plot.script,
	        "set terminal %s noenhanced size %g,%g\nset multiplot layout %d,1\nset grid\n"
	        "set lmargin 11\nset key above\n",
	        plot.terminal->name, scale * WIDTH_PIXELS, scale * PANEL_PIXELS * plot.panels,
	        plot.panels);
	text_move(&plot.commands, plot.script);
	fputs("unset multiplot\n", plot.script);
	if (!run_gnuplot())
		fail("%s: gnuplot could not draw the plot", plot.file->name);
	fclose(plot.script);
}
