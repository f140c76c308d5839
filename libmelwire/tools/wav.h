/* WAV and RF64 files of integers or floats, as far as the tools need them. */
#pragma once

#include <stdio.h>

#include "melwire.h"

enum {
    WAV_INTEGERS = 1,
    WAV_FLOATS = 3,
    WAV_EXTENSIBLE = 0xFFFE,

    ID_BYTES = 4,
    CHUNK_HEADER_BYTES = 8,
    MAX_SAMPLE_BYTES = 8,
    MAX_INFO_TAGS = 12,
    BLOCK_SAMPLES = 4096,
};

#define UNKNOWN_SIZE UINT32_MAX
#define MASK_TAG "waveformatextensible_channel_mask"

typedef struct {
    int sample_rate_hz, channels;
    int sample_bytes;
    bool has_floats;
    uint32_t channel_mask;
} WavFormat;

/* wav_reader.c */

typedef struct {
    FILE *file;
    WavFormat format;
    uint64_t data_bytes_left;
    bool has_size;     /* or the audio runs to the end of the file */
    bool is_cut_short; /* found when the audio ends */

    mlw_tag tags[MAX_INFO_TAGS + 1];
    size_t tag_count;
    char left_out[ID_BYTES + 1]; /* the name of metadata that is not kept */
} WavReader;

/* Read up to the audio. Return NULL, or why the file cannot be used. */
const char *wav_open(WavReader *reader, FILE *file);

/* Read up to BLOCK_SAMPLES, and return how many. */
size_t wav_read(WavReader *reader, float *audio);

/* Close the file, and free the tags. */
void wav_close(WavReader *reader);

/* wav_writer.c */

typedef struct {
    FILE *file;
    WavFormat format;
    bool is_seekable;
    long data_size_at;
    uint64_t samples, clipped_samples;
} WavWriter;

/* Failures show in the file's error flag. */
void wav_start(WavWriter *writer, const mlw_tag *tags, size_t tag_count);
void wav_write(WavWriter *writer, const float *audio, size_t samples);
void wav_finish(WavWriter *writer);

/* wav_tags.c: each returns NULL where the other has no such name. */
const char *tag_name_of(const uint8_t *info_id);
const char *info_id_of(const char *tag_name);

/* The speakers that a number of channels has unless a mask says otherwise. */
uint32_t usual_mask(int channels);
