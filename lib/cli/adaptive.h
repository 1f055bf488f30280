/* The options of the adaptive filters, for every tool that runs them. Failures exit. */
#ifndef CLI_ADAPTIVE_H
#define CLI_ADAPTIVE_H

#include "adapt/adaptive.h"
#include "cli/options.h"

/* A name for --algo that the tool handles itself. Lists end with a zeroed entry. */
struct algo_choice {
	const char *name;
	const char *summary;
	const struct adaptive_parameter *parameters; /* may be NULL */
};

struct algo_menu {
	const struct algo_choice *own; /* may be NULL */
	bool has_table;                /* whether the names of adaptive_algorithms count too */
	/* For --algo help only: names that hold instead in another mode. May be NULL. */
	const char *other_heading;
	const struct algo_choice *other;
};

/* As typed. Nothing is checked until algo_choose. */
struct algo_options {
	const char *name; /* NULL without --algo */
	const char *mu, *delta, *lambda;
	const char *parameters[ADAPTIVE_MAX_SETTINGS];
	int parameter_count;
};

extern struct algo_options algo_options;

int parse_algo_name(const char *text, void *menu, struct error *error);
int parse_algo_parameter(const char *text, void *options, struct error *error);

/* clang-format off */
/* `menu` points to a struct algo_menu, which --algo help prints; `usual` names the default. */
#define ADAPTIVE_OPTIONS(menu, usual) \
	{"algo", 0, "NAME", "the algorithm (default: " usual "); help lists them", \
	 .custom = (void *)(menu), .parse = parse_algo_name}, \
	{"mu", 0, "X", "step size (default: to suit the signal)", .text = &algo_options.mu}, \
	{"delta", 0, "X", "regularisation (likewise)", .text = &algo_options.delta}, \
	{"lambda", 0, "X", "forgetting factor (likewise)", .text = &algo_options.lambda}, \
	{"param", 0, "NAME=VALUE", "another setting of the algorithm; see --algo help", \
	 .custom = &algo_options, .parse = parse_algo_parameter}
/* clang-format on */

struct algo_selection {
	const char *name;
	const struct adaptive_algorithm *algorithm; /* NULL for one of the tool's own */
	int own_index;                              /* -1 for one of the table */
	struct adaptive_settings settings;
};

/*
 * Looks up --algo, or else `usual`, first among the tool's own names. A setting that the choice
 * does not have, or that is out of range, is bad usage. Reports the name and the settings.
 */
struct algo_selection algo_choose(const struct algo_menu *menu, const char *usual);

/* Reports values under "settings", with null for those left to follow the signal. */
void algo_report(const struct adaptive_parameter *parameters,
                 const struct adaptive_settings *settings);

/* adaptive_create; reports the settings in use, and warns if the filter will be slow. */
struct adaptive *open_adaptive(const struct adaptive_config *config);

#endif
