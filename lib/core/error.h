/* Failures travel up to the command as text, in the form "file: problem". */
#ifndef CORE_ERROR_H
#define CORE_ERROR_H

struct error {
	char text[1024];
};

/* Fills in the text and returns -1, the status of every call that fails. */
int error_set(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* As error_set, with "name: " and the system's words for errno. */
int error_from_errno(struct error *error, const char *name);

#endif
