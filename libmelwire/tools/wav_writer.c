/* Writing WAV. The header claims no size, as on a pipe, until the end can put
 * the true one in. It keeps room to become RF64, should that pass 4 GiB. */
#include <math.h>
#include <string.h>

#include "wav.h"

enum {
    RIFF_SIZE_AT = 4,
    DS64_AT = 12,
    DS64_BYTES = 28,
    EXTENSION_BYTES = 22,
    PLAIN_FORMAT_BYTES = 18,
};

static void put_number(FILE *file, uint64_t value, int size)
{
    for (int i = 0; i < size; i++)
        putc((uint8_t)(i < 8 ? value >> 8 * i : 0), file);
}

static void put_chunk_header(FILE *file, const char *id, uint64_t size)
{
    fputs(id, file);
    put_number(file, size, 4);
}

static void put_format(FILE *file, const WavFormat *format)
{
    static const uint8_t guid_end[] = {0, 0, 0,    0, 0x10, 0,    0x80,
                                       0, 0, 0xAA, 0, 0x38, 0x9B, 0x71};
    unsigned kind = format->has_floats ? WAV_FLOATS : WAV_INTEGERS;
    unsigned each = (unsigned)(format->channels * format->sample_bytes);
    unsigned bits = 8 * (unsigned)format->sample_bytes;
    bool is_extensible = format->channels > 2 ||
                         format->channel_mask != usual_mask(format->channels);

    put_chunk_header(file, "fmt ",
                     PLAIN_FORMAT_BYTES + is_extensible * EXTENSION_BYTES);
    put_number(file, is_extensible ? WAV_EXTENSIBLE : kind, 2);
    put_number(file, (unsigned)format->channels, 2);
    put_number(file, (unsigned)format->sample_rate_hz, 4);
    put_number(file, (unsigned)format->sample_rate_hz * each, 4);
    put_number(file, each, 2);
    put_number(file, bits, 2);
    put_number(file, is_extensible * EXTENSION_BYTES, 2);

    if (is_extensible) {
        put_number(file, bits, 2);
        put_number(file, format->channel_mask, 4);
        put_number(file, kind, 2);
        fwrite(guid_end, sizeof guid_end, 1, file);
    }
}

/* With its zero, and padded to an even size. */
static size_t stored_size(const char *text)
{
    return (strlen(text) + 2) / 2 * 2;
}

static void put_info(FILE *file, const mlw_tag *tags, size_t count)
{
    size_t size = ID_BYTES;

    for (size_t i = 0; i < count; i++)
        size += CHUNK_HEADER_BYTES + stored_size(tags[i].value);

    put_chunk_header(file, "LIST", size);
    fputs("INFO", file);
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(tags[i].value);

        put_chunk_header(file, info_id_of(tags[i].name), length + 1);
        fputs(tags[i].value, file);
        put_number(file, 0, (int)(stored_size(tags[i].value) - length));
    }
}

void wav_start(WavWriter *writer, const mlw_tag *tags, size_t tag_count)
{
    FILE *file = writer->file;

    put_chunk_header(file, "RIFF", UNKNOWN_SIZE);
    fputs("WAVE", file);
    put_chunk_header(file, "JUNK", DS64_BYTES);
    put_number(file, 0, DS64_BYTES);
    put_format(file, &writer->format);
    if (tag_count)
        put_info(file, tags, tag_count);

    put_chunk_header(file, "data", UNKNOWN_SIZE);
    writer->data_size_at = ftell(file) - 4;
}

/* Return how many samples were clipped. Adding and taking away 2^23, with the
 * sample's sign, rounds it to an integer in a loop that compilers
 * vectorise. */
static unsigned make_integers(const float *audio, size_t count, int bits,
                              uint32_t *out)
{
    float full_scale = (float)(1 << (bits - 1));
    unsigned clipped = 0;

    for (size_t i = 0; i < count; i++) {
        float scaled = audio[i] * full_scale;
        float low = scaled < full_scale - 1 ? scaled : full_scale - 1;
        float held = low > -full_scale ? low : -full_scale;
        float rounder = copysignf(0x1p23f, held);

        clipped += fabsf(scaled) > full_scale + 0.5f;
        out[i] = (uint32_t)(int32_t)(held + rounder - rounder);
    }
    return clipped;
}

static inline void put_words(const uint32_t *words, size_t count, size_t size,
                             uint8_t *restrict bytes)
{
    for (size_t i = 0; i < count; i++)
        for (size_t at = 0; at < size; at++)
            bytes[i * size + at] = (uint8_t)(words[i] >> 8 * at);
}

void wav_write(WavWriter *writer, const float *audio, size_t samples)
{
    static uint32_t words[BLOCK_SAMPLES * MLW_MAX_CHANNELS];
    static uint8_t bytes[sizeof words];
    size_t count = samples * (size_t)writer->format.channels;
    int size = writer->format.sample_bytes;

    if (writer->format.has_floats)
        memcpy(words, audio, count * sizeof *audio);
    else
        writer->clipped_samples += make_integers(audio, count, 8 * size, words);

    /* Each call is compiled for its own size. */
    if (size == 2)
        put_words(words, count, 2, bytes);
    else if (size == 3)
        put_words(words, count, 3, bytes);
    else
        put_words(words, count, 4, bytes);

    fwrite(bytes, (size_t)size, count, writer->file);
    writer->samples += samples;
}

void wav_finish(WavWriter *writer)
{
    FILE *file = writer->file;
    uint64_t data_size =
        writer->samples *
        (unsigned)(writer->format.channels * writer->format.sample_bytes);
    uint64_t riff_size = (uint64_t)writer->data_size_at - RIFF_SIZE_AT +
                         data_size + data_size % 2;

    if (!writer->is_seekable || writer->data_size_at < 0)
        return;

    put_number(file, 0, (int)(data_size % 2));
    if (fseek(file, 0, SEEK_SET))
        return;

    if (riff_size < UNKNOWN_SIZE) {
        put_chunk_header(file, "RIFF", riff_size);
        fseek(file, writer->data_size_at, SEEK_SET);
        put_number(file, data_size, 4);
        return;
    }

    fputs("RF64", file);
    fseek(file, DS64_AT, SEEK_SET);
    put_chunk_header(file, "ds64", DS64_BYTES);
    put_number(file, riff_size, 8);
    put_number(file, data_size, 8);
    put_number(file, writer->samples, 8);
}
