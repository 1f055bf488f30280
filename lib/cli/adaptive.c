#include "cli/adaptive.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "cli/report.h"

/* About what one core does in a second with AVX2. */
#define OPERATIONS_PER_S 3e10

struct algo_options algo_options;

static void print_choice(int indent, const char *name, const char *summary,
                         const struct adaptive_parameter *parameter)
{
	printf("%*s%-9s %s\n", indent, "", name, summary);
	for (; parameter && parameter->name; parameter++) {
		printf("%*s%-9s %s", indent + 4, "", parameter->name, parameter->help);
		for (int i = 0; parameter->choices && parameter->choices[i]; i++)
			printf("%s%s%s", i ? ", " : " [", parameter->choices[i],
			       parameter->choices[i + 1] ? "" : "]");
		putchar('\n');
	}
}

static _Noreturn void print_menu(const struct algo_menu *menu)
{
	for (const struct algo_choice *own = menu->own; own && own->name; own++)
		print_choice(0, own->name, own->summary, own->parameters);
	for (int i = 0; menu->has_table && adaptive_algorithms[i]; i++)
		print_choice(0, adaptive_algorithms[i]->name, adaptive_algorithms[i]->summary,
		             adaptive_algorithms[i]->parameters);
	if (menu->other)
		printf("\n%s:\n", menu->other_heading);
	for (const struct algo_choice *other = menu->other; other && other->name; other++)
		print_choice(4, other->name, other->summary, other->parameters);
	printf("\nSet mu, delta and lambda with their own options, and the rest with --param "
	       "NAME=VALUE.\nSee antiphon-algorithms(7).\n");
	if (fflush(stdout) != 0)
		fail("standard output: cannot write");
	exit(EXIT_SUCCESS);
}

int parse_algo_name(const char *text, void *menu, struct error *error)
{
	(void)error;
	if (strcmp(text, "help") == 0)
		print_menu(menu);
	algo_options.name = text;
	return 0;
}

int parse_algo_parameter(const char *text, void *options, struct error *error)
{
	struct algo_options *typed = options;

	if (!strchr(text, '='))
		return error_set(error, "'%s' is not NAME=VALUE", text);
	if (typed->parameter_count == ADAPTIVE_MAX_SETTINGS)
		return error_set(error, "given more than %d times", ADAPTIVE_MAX_SETTINGS);
	typed->parameters[typed->parameter_count++] = text;
	return 0;
}

static int parse_value(const struct adaptive_parameter *parameter, const char *text, double *value,
                       struct error *error)
{
	long integer = 0;
	int index = 0, status;

	if (parameter->choices) {
		status = parse_choice(text, parameter->choices, &index, error);
		*value = index;
	} else if (parameter->is_integer) {
		status = parse_integer(text, (long)parameter->min, (long)parameter->max, &integer,
		                       error);
		*value = (double)integer;
	} else {
		status = parse_real(text, parameter->min, parameter->max, value, error);
	}
	return status;
}

/* `prefix` and `name` together spell the option as the user gave it. */
static void take_setting(struct algo_selection *selection, const struct adaptive_parameter *list,
                         const char *prefix, const char *name, const char *text)
{
	const struct adaptive_parameter *parameter = adaptive_find_parameter(list, name);
	struct error error;
	double value;

	if (!text)
		return;
	if (!parameter)
		fail_usage("%s%s: %s has no such setting; see --algo help", prefix, name,
		           selection->name);
	if (parse_value(parameter, text, &value, &error) < 0)
		fail_usage("%s%s: %s", prefix, name, error.text);
	adaptive_settings_put(&selection->settings, parameter->name, value);
}

static void take_settings(struct algo_selection *selection, const struct adaptive_parameter *list)
{
	take_setting(selection, list, "--", "mu", algo_options.mu);
	take_setting(selection, list, "--", "delta", algo_options.delta);
	take_setting(selection, list, "--", "lambda", algo_options.lambda);
	for (int i = 0; i < algo_options.parameter_count; i++) {
		const char *text = algo_options.parameters[i], *equals = strchr(text, '=');
		char name[64];

		snprintf(name, sizeof name, "%.*s", (int)(equals - text), text);
		take_setting(selection, list, "--param ", name, equals + 1);
	}
}

struct algo_selection algo_choose(const struct algo_menu *menu, const char *usual)
{
	struct algo_selection selection = {.name = algo_options.name ? algo_options.name : usual,
	                                   .own_index = -1};
	const struct adaptive_parameter *parameters;

	for (int i = 0; menu->own && menu->own[i].name; i++)
		if (strcmp(menu->own[i].name, selection.name) == 0)
			selection.own_index = i;
	if (selection.own_index >= 0) {
		parameters = menu->own[selection.own_index].parameters;
	} else {
		selection.algorithm = menu->has_table ? adaptive_find(selection.name) : NULL;
		if (!selection.algorithm)
			fail_usage("--algo: '%s' is not known here; --algo help lists the names",
			           selection.name);
		parameters = selection.algorithm->parameters;
	}
	take_settings(&selection, parameters);
	report_text(report_settings(), "algo", selection.name);
	algo_report(parameters, &selection.settings);
	return selection;
}

void algo_report(const struct adaptive_parameter *parameter,
                 const struct adaptive_settings *settings)
{
	for (; parameter && parameter->name; parameter++) {
		double value = adaptive_settings_get(settings, parameter->name, NAN);

		if (!isnan(value) && parameter->choices)
			report_text(report_settings(), parameter->name,
			            parameter->choices[(int)value]);
		else if (!isnan(value) && parameter->is_integer)
			report_integer(report_settings(), parameter->name, (long)value);
		else
			report_real(report_settings(), parameter->name, value);
	}
}

struct adaptive *open_adaptive(const struct adaptive_config *config)
{
	struct error error;
	struct adaptive *filter = adaptive_create(config, &error);

	if (!filter)
		fail_usage("%s", error.text);
	algo_report(config->algorithm->parameters, &adaptive_config(filter)->settings);

	report_real(report_settings(), "operations_per_frame",
	            adaptive_operations_per_frame(filter));

	double load = adaptive_operations_per_frame(filter) * config->rate_hz / OPERATIONS_PER_S;

	if (load > 1)
		warning("%s is costly at %ld taps: expect roughly %.0f s of work for each second "
		        "of "
		        "audio; kalman and pfdaf at their defaults are far cheaper",
		        config->algorithm->name, config->taps, load);
	return filter;
}
