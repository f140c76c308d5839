/* Reading WAV. Tags may follow the audio, so a file that can seek has all of
 * its chunks read first. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "wav.h"

enum {
    MAX_READ_CHUNK_BYTES = 1 << 19,
    PLAIN_FORMAT_BYTES = 16,
    EXTENSIBLE_FORMAT_BYTES = 40,
    DS64_BYTES = 16,
    MASK_TEXT_BYTES = 16,

    /* Programs that write to a pipe claim about 2 GiB, or more. */
    LEAST_PIPE_SIZE = 0x7FFF0000,
};

static const char NOT_WAV[] =
    "this is not a WAV file; convert it, or use `melwire encode`";

static uint64_t number_at(const uint8_t *bytes, int size)
{
    uint64_t value = 0;

    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

static bool is_named(const uint8_t *bytes, const char *id)
{
    return !memcmp(bytes, id, ID_BYTES);
}

static void add_tag(WavReader *reader, const char *name, char *value)
{
    bool is_new = value && *value && reader->tag_count <= MAX_INFO_TAGS;

    for (size_t i = 0; i < reader->tag_count; i++)
        is_new &= strcmp(reader->tags[i].name, name) != 0;

    if (is_new)
        reader->tags[reader->tag_count++] = (mlw_tag){name, value};
    else
        free(value);
}

static void leave_out(WavReader *reader, const uint8_t *id)
{
    for (int i = 0; i < ID_BYTES; i++)
        reader->left_out[i] = id[i] >= ' ' && id[i] <= '~' ? (char)id[i] : '?';
}

static const char *take_format(WavReader *reader, const uint8_t *body,
                               size_t size)
{
    if (size < PLAIN_FORMAT_BYTES)
        return NOT_WAV;

    bool is_extensible =
        number_at(body, 2) == WAV_EXTENSIBLE && size >= EXTENSIBLE_FORMAT_BYTES;
    int kind = (int)number_at(body + (is_extensible ? 24 : 0), 2);
    int channels = (int)number_at(body + 2, 2);
    int sample_bytes = channels ? (int)number_at(body + 12, 2) / channels : 0;
    bool is_integers =
        kind == WAV_INTEGERS && sample_bytes >= 1 && sample_bytes <= 4;
    bool is_floats =
        kind == WAV_FLOATS && (sample_bytes == 4 || sample_bytes == 8);

    if (channels < 1 || channels > MLW_MAX_CHANNELS)
        return mlw_status_text(MLW_ERROR_CHANNELS);
    if (!is_integers && !is_floats)
        return "its samples are compressed; convert it to PCM, or use `melwire "
               "encode`";

    uint32_t mask = is_extensible ? (uint32_t)number_at(body + 20, 4)
                                  : usual_mask(channels);
    char *text = mask != usual_mask(channels) && (mask || channels > 2)
                     ? malloc(MASK_TEXT_BYTES)
                     : NULL;

    if (text)
        snprintf(text, MASK_TEXT_BYTES, "0x%04" PRIX32, mask);
    add_tag(reader, MASK_TAG, text);

    reader->format = (WavFormat){(int)(number_at(body + 4, 4) & INT32_MAX),
                                 channels, sample_bytes, is_floats, mask};
    return NULL;
}

static void take_info(WavReader *reader, const uint8_t *body, size_t size)
{
    for (size_t at = ID_BYTES; at + CHUNK_HEADER_BYTES <= size;) {
        const char *name = tag_name_of(body + at);
        uint64_t length = number_at(body + at + ID_BYTES, 4);

        if (!name || length > size - at - CHUNK_HEADER_BYTES)
            leave_out(reader, body + at);
        at += CHUNK_HEADER_BYTES;
        if (length > size - at)
            return;

        if (name)
            add_tag(reader, name,
                    strndup((const char *)body + at, (size_t)length));
        at += (size_t)(length + length % 2);
    }
}

static bool skip(FILE *file, uint64_t size)
{
    if (size <= INT64_MAX && !fseeko(file, (off_t)size, SEEK_CUR))
        return true;

    while (size && getc(file) != EOF)
        size--;
    return !size;
}

/* Take a chunk other than the audio. `long_size` gets RF64's size of that. */
static const char *take_chunk(WavReader *reader, const uint8_t *id,
                              uint32_t size, uint64_t *long_size)
{
    bool is_read =
        size <= MAX_READ_CHUNK_BYTES &&
        (is_named(id, "fmt ") || is_named(id, "LIST") || is_named(id, "ds64"));
    uint8_t *body = is_read ? malloc(size + 1) : NULL;
    size_t found = body ? fread(body, 1, size, reader->file) : 0;
    const char *problem = NULL;

    if (is_named(id, "fmt "))
        problem =
            reader->format.channels ? NULL : take_format(reader, body, found);
    else if (is_named(id, "ds64") && found >= DS64_BYTES)
        *long_size = number_at(body + 8, 8);
    else if (is_named(id, "LIST") && found >= ID_BYTES &&
             is_named(body, "INFO"))
        take_info(reader, body, found);
    else if (!is_named(id, "JUNK") && !is_named(id, "fact") &&
             !is_named(id, "PEAK") && !is_named(id, "PAD ") &&
             !is_named(id, "FLLR"))
        leave_out(reader, id);

    free(body);
    skip(reader->file, (uint64_t)size - found + size % 2);
    return problem;
}

static bool is_chunk_header(const uint8_t *header)
{
    for (int i = 0; i < ID_BYTES; i++)
        if (header[i] < ' ' || header[i] > '~')
            return false;
    return true;
}

/* A recorder that lost its power leaves too small a size. So the audio ends at
 * its stated size only if chunks follow it there, and nothing else. */
static bool take_later_chunks(WavReader *reader, off_t file_size)
{
    uint8_t header[CHUNK_HEADER_BYTES];
    uint64_t unused;

    while (fread(header, sizeof header, 1, reader->file)) {
        uint32_t size = (uint32_t)number_at(header + ID_BYTES, 4);

        if (!is_chunk_header(header) || size > file_size - ftello(reader->file))
            return false;
        take_chunk(reader, header, size, &unused);
    }
    return true;
}

static void begin_audio(WavReader *reader, uint64_t size, bool is_long)
{
    FILE *file = reader->file;
    off_t start = ftello(file);
    bool may_be_piped = !is_long && size >= LEAST_PIPE_SIZE;

    reader->data_bytes_left = size;
    reader->has_size = size && !may_be_piped;
    if (start < 0 || fseeko(file, 0, SEEK_END))
        return;

    off_t file_size = ftello(file);

    if (size <= (uint64_t)(file_size - start)) {
        fseeko(file, start + (off_t)(size + size % 2), SEEK_SET);
        reader->has_size = take_later_chunks(reader, file_size);
    }
    fseeko(file, start, SEEK_SET);
}

const char *wav_open(WavReader *reader, FILE *file)
{
    uint8_t header[CHUNK_HEADER_BYTES + ID_BYTES];
    uint64_t long_size = 0;

    *reader = (WavReader){.file = file};
    if (!fread(header, sizeof header, 1, file) ||
        !is_named(header + CHUNK_HEADER_BYTES, "WAVE") ||
        !(is_named(header, "RIFF") || is_named(header, "RF64") ||
          is_named(header, "BW64")))
        return NOT_WAV;

    while (fread(header, CHUNK_HEADER_BYTES, 1, file)) {
        uint32_t size = (uint32_t)number_at(header + ID_BYTES, 4);

        if (is_named(header, "data") && reader->format.channels) {
            bool is_long = size == UNKNOWN_SIZE && long_size;

            begin_audio(reader, is_long ? long_size : size, is_long);
            return NULL;
        }

        const char *problem = take_chunk(reader, header, size, &long_size);

        if (problem)
            return problem;
    }
    return "it has no audio after its format; it is damaged or cut short";
}

static void convert(const WavFormat *format, const uint8_t *bytes, size_t count,
                    float *out)
{
    int size = format->sample_bytes;

    if (size == 2) {
        for (size_t i = 0; i < count; i++)
            out[i] = (int16_t)(bytes[2 * i] | bytes[2 * i + 1] << 8) * 0x1p-15f;
        return;
    }

    for (size_t i = 0; i < count; i++, bytes += size) {
        uint64_t bits = number_at(bytes, size);
        uint32_t low_bits = (uint32_t)bits;
        double wide;

        if (!format->has_floats) {
            /* Only 8-bit samples are unsigned. */
            uint32_t full = (size == 1 ? low_bits ^ 0x80 : low_bits)
                            << (32 - 8 * size);

            out[i] = (float)(int32_t)full * 0x1p-31f;
        } else if (size == sizeof *out) {
            memcpy(out + i, &low_bits, sizeof *out);
        } else {
            memcpy(&wide, &bits, sizeof wide);
            out[i] = (float)wide;
        }
    }
}

size_t wav_read(WavReader *reader, float *audio)
{
    static uint8_t bytes[BLOCK_SAMPLES * MLW_MAX_CHANNELS * MAX_SAMPLE_BYTES];
    const WavFormat *format = &reader->format;
    size_t each = (size_t)(format->channels * format->sample_bytes);
    size_t wanted = BLOCK_SAMPLES;

    if (reader->has_size && reader->data_bytes_left / each < wanted)
        wanted = (size_t)(reader->data_bytes_left / each);

    size_t found = fread(bytes, each, wanted, reader->file);

    reader->is_cut_short |= reader->has_size && found < wanted;
    reader->data_bytes_left -= found * each;
    convert(format, bytes, found * format->channels, audio);
    return found;
}

void wav_close(WavReader *reader)
{
    while (reader->tag_count)
        free((char *)reader->tags[--reader->tag_count].value);
    if (reader->file)
        fclose(reader->file);
}
