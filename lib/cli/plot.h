/* The picture behind --plot: panels of lines, one above another, drawn by gnuplot. */
#ifndef CLI_PLOT_H
#define CLI_PLOT_H

#include <stdbool.h>

struct panel {
	const char *x_label, *y_label;
	bool log_x;
	double y_min, y_max; /* equal: fit the data */
};

/* Checks the extension, gnuplot and the file, so that a long job cannot fail for them later. */
void plot_open(const char *path);
bool plot_is_wanted(void);

/* These two do nothing unless a plot is wanted. Labels are ours, never the user's text. */
void plot_panel(struct panel panel);

/* A line in the latest panel. The label may be NULL; a point that is not finite is a gap. */
void plot_line(const char *label, const double *x, const double *y, long count);

void plot_finish(void);

#endif
