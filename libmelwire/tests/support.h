/* What the tests and the fuzzer share. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "melwire.h"

#define CHECK(condition)                                                       \
    ((condition) ? (void)0 : fail_check(__FILE__, __LINE__, #condition))
#define COUNT(array) (sizeof(array) / sizeof *(array))

_Noreturn void fail_check(const char *file, int line, const char *condition);

/* Return exactly `size` bytes, misaligned and dirty, as a caller may give them.
 * They last until `release_all`. */
void *borrow(size_t size);
void release_all(void);

/* Return the bundled model of a stream, or NULL. It lasts for ever. */
const mlw_model *model_for(const mlw_stream *stream);
const mlw_model *model_named(const char *name);

/* A file in memory. */
typedef struct {
    uint8_t *data;
    size_t size, capacity;

    size_t most_read_bytes; /* in one call, unless 0 */
    bool stalls;            /* every other read must wait */
    bool has_stalled;
    int damage_count;
    mlw_damage damage; /* the latest */
} MemoryFile;

MemoryFile load_file(const char *path);
bool append_bytes(void *file, const void *bytes, size_t size);

/* Set up a reader and its decoder, and return a status. */
int open_reader(MemoryFile *file, mlw_reader **reader, mlw_header *header);

/* Read all of `samples`, unless the file ends or fails, and return how many. */
size_t read_audio(mlw_reader *reader, int channels, float *audio,
                  size_t samples);

/* Return a buzz that glides and swells, with a little noise. */
float *make_sound(const mlw_settings *settings, size_t samples);
MemoryFile make_file(const mlw_model *model, const mlw_settings *settings,
                     const float *audio, size_t samples, size_t piece_samples);

double snr_db(const float *right, const float *found, size_t count);
