/* The JSON object behind --report. Keys carry their units. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <jansson.h>

#include "io/output_file.h"

/* The whole report, and its "settings" member. */
json_t *report_root(void);
json_t *report_settings(void);

/* A number that is not finite becomes null, as does NULL text. Text need not be valid UTF-8. */
void report_real(json_t *object, const char *key, double value);
void report_integer(json_t *object, const char *key, long value);
void report_flag(json_t *object, const char *key, bool value);
void report_text(json_t *object, const char *key, const char *text);
void report_reals(json_t *object, const char *key, const double *values, long count);

/* Return a new object: the member `key`, or one more element of the array `key`. */
json_t *report_object(json_t *object, const char *key);
json_t *report_element(json_t *object, const char *key);

void report_add_warning(const char *text);

/* Writes the report, unless the file is NULL, and releases it. */
void report_finish(struct output_file *file);

#endif
