/*
 * Frequency-response text: rows of frequency in Hz and level in dB, in any form that
 * io/number_table.h takes. Further columns, such as phase, are ignored.
 */
#ifndef IO_RESPONSE_TEXT_H
#define IO_RESPONSE_TEXT_H

#include "core/error.h"
#include "dsp/frequency_response.h"

int response_text_parse(const unsigned char *bytes, long count, const char *name,
                        struct frequency_response *response, struct error *error);

int response_text_read(const char *path, struct frequency_response *response, struct error *error);

#endif
