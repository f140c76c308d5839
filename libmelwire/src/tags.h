/* A file's tags: a JSON object whose values are all texts. */
#pragma once

#include "common.h"

bool mlw_are_valid_tags(mlw_bytes json);

/* Return the size of the tags as JSON, or a status if they cannot be written.
 * With `write`, also give it those bytes. */
int mlw_write_tags(const mlw_tag *tags, size_t count, mlw_write_function write,
                   void *context);
