#include "cli/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "core/memory.h"

/* Raised when a key changes its meaning or goes away. */
#define REPORT_FORMAT 1

static json_t *root;

static void *allocate(size_t size)
{
	return memory_resize(NULL, size, 1);
}

json_t *report_root(void)
{
	if (!root) {
		json_set_alloc_funcs(allocate, free);
		root = json_pack("{ss ss si s{} s[]}", "tool", message_settings.tool, "version",
		                 VERSION, "format", REPORT_FORMAT, "settings", "warnings");
	}
	return root;
}

json_t *report_settings(void)
{
	return json_object_get(report_root(), "settings");
}

static json_t *number(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

/* JSON holds only Unicode, so in a name of another encoding the bytes past ASCII become '?'. */
static json_t *string(const char *text)
{
	json_t *value = json_string(text);

	if (value)
		return value;

	char *ascii = memory_require(strdup(text));

	for (char *c = ascii; *c; c++)
		if (*c & 0x80)
			*c = '?';
	value = json_string(ascii);
	free(ascii);
	return value;
}

void report_real(json_t *object, const char *key, double value)
{
	json_object_set_new(object, key, number(value));
}

void report_integer(json_t *object, const char *key, long value)
{
	json_object_set_new(object, key, json_integer(value));
}

void report_flag(json_t *object, const char *key, bool value)
{
	json_object_set_new(object, key, json_boolean(value));
}

void report_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, text ? string(text) : json_null());
}

void report_reals(json_t *object, const char *key, const double *values, long count)
{
	json_t *array = json_array();

	for (long i = 0; i < count; i++)
		json_array_append_new(array, number(values[i]));
	json_object_set_new(object, key, array);
}

json_t *report_object(json_t *object, const char *key)
{
	json_t *member = json_object();

	json_object_set_new(object, key, member);
	return member;
}

json_t *report_element(json_t *object, const char *key)
{
	json_t *element = json_object();

	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_array());
	json_array_append_new(json_object_get(object, key), element);
	return element;
}

void report_add_warning(const char *text)
{
	json_t *warnings = json_object_get(report_root(), "warnings");

	json_array_append_new(warnings, string(text));
}

void report_finish(struct output_file *file)
{
	if (file) {
		json_dumpf(report_root(), file->stream, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
		fputc('\n', file->stream);
	}
	json_decref(root);
	root = NULL;
}
