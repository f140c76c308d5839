/* WAV and RF64 files of integers, floats or G.711, as far as the tools need
 * them. */
#pragma once

#include <stdio.h>

#include "melwire.h"

enum {
    WAV_INTEGERS = 1,
    WAV_FLOATS = 3,
    WAV_A_LAW = 6,
    WAV_MU_LAW = 7,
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
    uint64_t offset;                 /* of the next byte to be taken */
    uint64_t riff_end;               /* as its header states */
    uint64_t audio_start, audio_end; /* the same, or NO_END */
    bool has_ended;
} WavPlace;

typedef struct {
    FILE *file;
    bool is_seekable, has_begun;
    uint64_t file_bytes; /* if it can seek */

    /* Joined files may differ in their kind of sample, such as WAV_FLOATS. */
    WavFormat format, first_format;
    int kind, first_kind;
    WavPlace place, beginning;

    /* Bytes that have been looked at, and not yet taken. */
    uint8_t *ahead;
    size_t ahead_from, ahead_to;

    /* Found when the audio ends. */
    bool is_cut_short;
    const char *problem; /* why the rest of the file cannot be used */

    mlw_tag tags[MAX_INFO_TAGS + 1];
    size_t tag_count;
    char left_out[ID_BYTES + 1]; /* the name of metadata that is not kept */
} WavReader;

/* Read up to the audio. Return NULL, or why the file cannot be used. */
const char *wav_open(WavReader *reader, FILE *file);

/* Read up to BLOCK_SAMPLES, and return how many. */
size_t wav_read(WavReader *reader, float *audio);

/* Go back to the first sample, if the file `is_seekable`. */
void wav_rewind(WavReader *reader);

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
