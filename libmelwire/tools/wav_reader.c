/* Reading WAV, from a file or a pipe alike.
 *
 * A recorder that lost its power states too small a size, a program that writes
 * to a pipe states none, and files get joined or have a tag put after them. So
 * where the audio is said to end, the next bytes decide: chunks and tags are
 * passed over, another WAV file goes on with the audio, and anything else is
 * more audio. A file that can seek has the tags after its audio read first. */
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
    RIFF_HEADER_BYTES = 12,
    ID3_V1_BYTES = 128,
    ID3_HEADER_BYTES = 10,
    APE_HEADER_BYTES = 32,
    MAX_PADDING_BYTES = 4096,
    MAX_MODEST_CHUNK_BYTES = 1 << 24,
    AHEAD_BYTES = MAX_READ_CHUNK_BYTES,

    /* Programs that write to a pipe claim about 2 GiB, or more. */
    LEAST_PIPE_SIZE = 0x7FFF0000,
};

#define NO_END UINT64_MAX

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

static bool is_name_character(uint8_t byte)
{
    return byte >= ' ' && byte <= '~';
}

static bool is_riff(const uint8_t *bytes, size_t size)
{
    return size >= RIFF_HEADER_BYTES &&
           is_named(bytes + CHUNK_HEADER_BYTES, "WAVE") &&
           (is_named(bytes, "RIFF") || is_named(bytes, "RF64") ||
            is_named(bytes, "BW64"));
}

/* Look at the next bytes, and return how many of them the file has. */
static size_t peek(WavReader *reader, size_t size, const uint8_t **bytes)
{
    size_t held = reader->ahead_to - reader->ahead_from;

    if (held < size) {
        memmove(reader->ahead, reader->ahead + reader->ahead_from, held);
        held += fread(reader->ahead + held, 1, size - held, reader->file);
        reader->ahead_from = 0;
        reader->ahead_to = held;
    }
    *bytes = reader->ahead + reader->ahead_from;
    return held < size ? held : size;
}

static void skip(WavReader *reader, uint64_t size)
{
    size_t held = reader->ahead_to - reader->ahead_from;

    reader->place.offset += size;
    reader->ahead_from += size < held ? (size_t)size : held;
    if (size <= held)
        return;

    size -= held;
    if (reader->is_seekable && size <= INT64_MAX &&
        !fseeko(reader->file, (off_t)size, SEEK_CUR))
        return;
    while (size && getc(reader->file) != EOF)
        size--;
}

static void leave_out(WavReader *reader, const void *name)
{
    const uint8_t *id = name;

    for (int i = 0; i < ID_BYTES; i++)
        reader->left_out[i] = is_name_character(id[i]) ? (char)id[i] : '?';
}

/* A name's first value is kept, unless it comes after the audio has begun. */
static void add_tag(WavReader *reader, const void *id, const char *name,
                    char *value)
{
    const char *known = NULL;

    for (size_t i = 0; i < reader->tag_count; i++)
        if (!strcmp(reader->tags[i].name, name))
            known = reader->tags[i].value;

    if (value && *value && !known && !reader->has_begun) {
        reader->tags[reader->tag_count++] = (mlw_tag){name, value};
        return;
    }
    if (value && *value && (!known || strcmp(known, value)))
        leave_out(reader, id);
    free(value);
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

    bool is_g711 =
        (kind == WAV_A_LAW || kind == WAV_MU_LAW) && sample_bytes == 1;
    int rate_hz = (int)(number_at(body + 4, 4) & INT32_MAX);

    if (channels < 1 || channels > MLW_MAX_CHANNELS)
        return mlw_status_text(MLW_ERROR_CHANNELS);
    if (!is_integers && !is_floats && !is_g711)
        return "its samples are compressed; convert it to PCM, or use `melwire "
               "encode`";

    if (reader->format.channels) {
        if (rate_hz != reader->format.sample_rate_hz ||
            channels != reader->format.channels)
            return "it joins files of different rates or channels; use "
                   "`melwire encode`";
    } else {
        /* Three or more channels are for no speakers, unless it says so. */
        uint32_t mask = is_extensible ? (uint32_t)number_at(body + 20, 4) : 0;
        char *text = mask != usual_mask(channels) && (mask || channels > 2)
                         ? malloc(MASK_TEXT_BYTES)
                         : NULL;

        if (text)
            snprintf(text, MASK_TEXT_BYTES, "0x%04" PRIX32, mask);
        add_tag(reader, "fmt ", MASK_TAG, text);
        reader->format = (WavFormat){rate_hz, channels, .channel_mask = mask};
    }

    reader->kind = kind;
    reader->format.sample_bytes = sample_bytes;
    reader->format.has_floats = is_floats;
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
            add_tag(reader, body + at - CHUNK_HEADER_BYTES, name,
                    strndup((const char *)body + at, (size_t)length));
        at += (size_t)(length + length % 2);
    }
}

/* Take the body of a chunk that is not audio. `long_size` gets RF64's size of
 * the audio, and is NULL after that, where a format means nothing. */
static const char *take_chunk(WavReader *reader, const uint8_t *header,
                              uint64_t *long_size)
{
    uint32_t size = (uint32_t)number_at(header + ID_BYTES, 4);
    const uint8_t *body;
    size_t found = peek(reader, size <= MAX_READ_CHUNK_BYTES ? size : 0, &body);
    const char *problem = NULL;

    if (long_size && is_named(header, "fmt ")) {
        problem = take_format(reader, body, found);
    } else if (long_size && is_named(header, "ds64") && found >= DS64_BYTES) {
        reader->place.riff_end += number_at(body, 8) - UNKNOWN_SIZE;
        *long_size = number_at(body + 8, 8);
    } else if (is_named(header, "LIST") && found >= ID_BYTES &&
               is_named(body, "INFO")) {
        take_info(reader, body, found);
    } else if (!is_named(header, "JUNK") && !is_named(header, "fact") &&
               !is_named(header, "PEAK") && !is_named(header, "PAD ") &&
               !is_named(header, "FLLR")) {
        leave_out(reader, header);
    }

    skip(reader, (uint64_t)size + size % 2);
    return problem;
}

static bool take_header(WavReader *reader, uint8_t *header)
{
    const uint8_t *bytes;

    if (peek(reader, CHUNK_HEADER_BYTES, &bytes) < CHUNK_HEADER_BYTES)
        return false;
    memcpy(header, bytes, CHUNK_HEADER_BYTES);
    skip(reader, CHUNK_HEADER_BYTES);
    return true;
}

/* Read one of the joined files up to its audio. */
static const char *begin_part(WavReader *reader)
{
    WavPlace *place = &reader->place;
    uint8_t header[CHUNK_HEADER_BYTES];
    uint64_t long_size = 0;

    take_header(reader, header);
    place->riff_end = place->offset + number_at(header + ID_BYTES, 4);
    skip(reader, ID_BYTES);

    while (take_header(reader, header)) {
        uint64_t size = number_at(header + ID_BYTES, 4);

        if (is_named(header, "data") && reader->format.channels) {
            bool is_long = size == UNKNOWN_SIZE && long_size;

            place->audio_start = place->offset;
            place->audio_end = place->offset + size;
            if (is_long && long_size < INT64_MAX)
                place->audio_end = place->offset + long_size;
            else if (size >= LEAST_PIPE_SIZE &&
                     (size == UNKNOWN_SIZE || !reader->is_seekable ||
                      place->audio_end > reader->file_bytes))
                place->audio_end = NO_END;
            return NULL;
        }

        const char *problem = take_chunk(reader, header, &long_size);

        if (problem)
            return problem;
    }
    return "it has no audio after its format; it is damaged or cut short";
}

/* Return the size of an ID3 or APE tag that begins here, or 0. */
static uint64_t foreign_tag_size(const uint8_t *bytes, size_t size)
{
    if (size >= APE_HEADER_BYTES && !memcmp(bytes, "APETAGEX", 8))
        return APE_HEADER_BYTES + number_at(bytes + 12, 4);
    if (size >= ID3_HEADER_BYTES && !memcmp(bytes, "ID3", 3) && bytes[3] <= 4)
        return ID3_HEADER_BYTES + (unsigned)(bytes[6] << 21 | bytes[7] << 14 |
                                             bytes[8] << 7 | bytes[9]);
    if (size >= ID3_V1_BYTES && !memcmp(bytes, "TAG", 3) &&
        (size == ID3_V1_BYTES ||
         is_riff(bytes + ID3_V1_BYTES, size - ID3_V1_BYTES)))
        return ID3_V1_BYTES;
    return 0;
}

static bool is_chunk(const WavReader *reader, const uint8_t *bytes, size_t size,
                     uint64_t offset)
{
    if (size < CHUNK_HEADER_BYTES)
        return false;
    for (int i = 0; i < ID_BYTES; i++)
        if (!is_name_character(bytes[i]))
            return false;

    uint64_t length = number_at(bytes + ID_BYTES, 4);
    uint64_t end = offset + CHUNK_HEADER_BYTES + length;
    bool is_modest = length <= MAX_MODEST_CHUNK_BYTES;

    /* The last chunk may itself be cut short. */
    return end + length % 2 == reader->place.riff_end ||
           (reader->is_seekable
                ? end <= reader->file_bytes ||
                      (is_modest && end <= reader->place.riff_end)
                : is_modest);
}

enum Next {
    NEXT_AUDIO,
    NEXT_CHUNK,
    NEXT_TAG,
    NEXT_PART,
    NEXT_NOTHING,
};

/* Say what lies `at` bytes ahead. */
static enum Next what_lies_at(WavReader *reader, size_t at)
{
    const uint8_t *bytes;
    size_t found = peek(reader, MAX_PADDING_BYTES, &bytes), zeros = 0;

    while (zeros < found && !bytes[zeros])
        zeros++;

    if (found < at + CHUNK_HEADER_BYTES ||
        (zeros == found && found < MAX_PADDING_BYTES))
        return NEXT_NOTHING;
    if (is_riff(bytes + at, found - at))
        return NEXT_PART;
    if (foreign_tag_size(bytes + at, found - at))
        return NEXT_TAG;
    return is_chunk(reader, bytes + at, found - at, reader->place.offset + at)
               ? NEXT_CHUNK
               : NEXT_AUDIO;
}

/* Take chunks and tags, and say what follows them. */
static enum Next take_metadata(WavReader *reader)
{
    uint8_t header[CHUNK_HEADER_BYTES];
    const uint8_t *bytes;

    for (;;) {
        enum Next next = what_lies_at(reader, 0);

        if (next == NEXT_TAG) {
            size_t found = peek(reader, MAX_PADDING_BYTES, &bytes);

            leave_out(reader, *bytes == 'A' ? "APE " : "ID3 ");
            skip(reader, foreign_tag_size(bytes, found));
        } else if (next == NEXT_CHUNK && take_header(reader, header)) {
            take_chunk(reader, header, NULL);
        } else {
            return next;
        }
    }
}

/* Go on from the stated end of the audio, which may be padded by a byte. */
static enum Next pass_stated_end(WavReader *reader)
{
    bool is_odd = (reader->place.audio_end - reader->place.audio_start) % 2;
    size_t rest = (size_t)(reader->place.audio_end - reader->place.offset);

    if (is_odd && what_lies_at(reader, rest + 1) != NEXT_AUDIO)
        rest++;
    else if (what_lies_at(reader, rest) == NEXT_AUDIO)
        return NEXT_AUDIO;

    skip(reader, rest);

    /* After metadata, only zeros or a few stray bytes can be ignored. */
    enum Next next = take_metadata(reader);
    const uint8_t *bytes;

    if (next == NEXT_AUDIO && reader->has_begun &&
        peek(reader, MAX_PADDING_BYTES, &bytes) == MAX_PADDING_BYTES)
        while (peek(reader, 1, &bytes) && !reader->problem) {
            if (*bytes)
                reader->problem = "unknown data follows its audio and tags; "
                                  "use `melwire encode`";
            skip(reader, 1);
        }
    return next == NEXT_AUDIO ? NEXT_NOTHING : next;
}

void wav_rewind(WavReader *reader)
{
    fseeko(reader->file, (off_t)reader->beginning.offset, SEEK_SET);
    reader->ahead_from = reader->ahead_to = 0;
    reader->place = reader->beginning;
    reader->kind = reader->first_kind;
    reader->format = reader->first_format;
}

const char *wav_open(WavReader *reader, FILE *file)
{
    off_t start = ftello(file);

    *reader = (WavReader){.file = file, .ahead = malloc(AHEAD_BYTES)};
    if (!reader->ahead)
        return mlw_status_text(MLW_ERROR_MEMORY);

    if (start >= 0 && !fseeko(file, 0, SEEK_END)) {
        reader->file_bytes = (uint64_t)ftello(file);
        reader->place.offset = (uint64_t)start;
        reader->is_seekable = !fseeko(file, start, SEEK_SET);
    }

    const uint8_t *bytes;
    size_t found = peek(reader, RIFF_HEADER_BYTES, &bytes);

    if (foreign_tag_size(bytes, found)) {
        leave_out(reader, "ID3 ");
        skip(reader, foreign_tag_size(bytes, found));
        found = peek(reader, RIFF_HEADER_BYTES, &bytes);
    }

    const char *problem = is_riff(bytes, found) ? begin_part(reader) : NOT_WAV;

    reader->beginning = reader->place;
    reader->first_kind = reader->kind;
    reader->first_format = reader->format;
    if (!problem && reader->is_seekable &&
        reader->place.audio_end <= reader->file_bytes) {
        skip(reader, reader->place.audio_end - reader->place.offset);
        pass_stated_end(reader);
        wav_rewind(reader);
    }
    reader->has_begun = true;
    return problem;
}

/* G.711 stores a sign, an exponent of 3 bits and a mantissa of 4, with some of
 * the bits inverted. */
static float expand_g711(uint8_t code, bool is_a_law)
{
    int bits = code ^ (is_a_law ? 0x55 : 0xFF);
    int exponent = bits >> 4 & 7, middle = 2 * (bits & 15) + 1;
    int size = !is_a_law  ? 4 * (((middle + 32) << exponent) - 33)
               : exponent ? 4 * ((middle + 32) << exponent)
                          : 8 * middle;

    return (float)(code & 0x80 ? size : -size) * 0x1p-15f;
}

static void convert(const WavReader *reader, const uint8_t *bytes, size_t count,
                    float *out)
{
    const WavFormat *format = &reader->format;
    int size = format->sample_bytes;

    if (reader->kind == WAV_A_LAW || reader->kind == WAV_MU_LAW) {
        for (size_t i = 0; i < count; i++)
            out[i] = expand_g711(bytes[i], reader->kind == WAV_A_LAW);
        return;
    }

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

/* Audio of no stated size ends where another file begins. */
static void find_next_part(WavReader *reader, size_t size)
{
    const uint8_t *bytes;
    size_t found = peek(reader, size + RIFF_HEADER_BYTES, &bytes);

    for (size_t at = 0; at < size && at < found; at++)
        if (is_riff(bytes + at, found - at)) {
            reader->place.audio_start = reader->place.audio_end =
                reader->place.offset + at;
            return;
        }
}

static void go_past_end(WavReader *reader)
{
    enum Next next = pass_stated_end(reader);

    if (next == NEXT_AUDIO)
        reader->place.audio_end = NO_END;
    if (next == NEXT_PART)
        reader->problem = begin_part(reader);
    reader->place.has_ended = next == NEXT_NOTHING || reader->problem;
}

size_t wav_read(WavReader *reader, float *audio)
{
    WavPlace *place = &reader->place;

    while (!place->has_ended) {
        size_t channels = (size_t)reader->format.channels;
        size_t each = channels * (size_t)reader->format.sample_bytes;

        if (place->audio_end == NO_END)
            find_next_part(reader, BLOCK_SAMPLES * each);

        uint64_t left = (place->audio_end - place->offset) / each;
        size_t wanted = left < BLOCK_SAMPLES ? (size_t)left : BLOCK_SAMPLES;
        const uint8_t *bytes;
        size_t found = peek(reader, wanted * each, &bytes) / each;

        if (!wanted) {
            go_past_end(reader);
            continue;
        }

        convert(reader, bytes, found * channels, audio);
        skip(reader, found * each);
        place->has_ended = found < wanted;
        reader->is_cut_short |= place->has_ended && place->audio_end != NO_END;
        return found;
    }
    return 0;
}

void wav_close(WavReader *reader)
{
    while (reader->tag_count)
        free((char *)reader->tags[--reader->tag_count].value);
    free(reader->ahead);
    if (reader->file)
        fclose(reader->file);
}
