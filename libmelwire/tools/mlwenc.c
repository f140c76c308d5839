/* mlwenc: a WAV file to a .mlw file. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "wav.h"

enum {
    MAX_NARROW_RATE_HZ = 192000, /* a higher one has only the full band */
    MAX_PACKET_MS = 1000,

    /* An AudioMoth stands for a silence that it skipped with one block: a count
     * in samples of +1 and -1, and then zeros. */
    SKIP_COUNT_SAMPLES = 32,
    SKIP_BLOCK_SAMPLES = 256,
};

static const char USAGE[] =
    "usage: mlwenc [OPTIONS] IN.wav OUT.mlw\n"
    "\n"
    "  --bitrate KBPS  over all channels (default: by the sample rate)\n"
    "  --quality Q     0 to 10, in place of a bitrate\n"
    "  --packet-ms MS  20 to 1000, a multiple of 20 (default 1000)\n"
    "  --full-band     code sound above 20 kHz (default: if there is some)\n"
    "  --no-full-band  do not\n"
    "  --model M       a bundled model's name, or a file of flat weights\n"
    "  --force         replace OUT.mlw if it exists\n"
    "\n"
    "A file named - is a pipe. Exit status 3 means that the input was "
    "damaged.\n";

typedef struct {
    mlw_settings settings;
    bool chose_band;
} Options;

typedef struct {
    const Command *command;
    const mlw_model *model;
    mlw_settings settings;
    WavReader wav;
    uint64_t samples;

    bool is_audiomoth;
    int skip_samples; /* that so far look like its block for a silence */

    /* A pipe cannot be read twice, so it may be coded at both bands. */
    mlw_writer *writer, *spare_writer;
    FILE *output, *spare_output;
    bool may_start_again;

    /* Both are NULL once the band is known to be right. */
    mlw_ultrasound_meter *meter;
    void *meter_memory;
} Encoding;

static float block[BLOCK_SAMPLES * MLW_MAX_CHANNELS];

static Options parse(Command *command, char **arguments)
{
    Options options = {0};
    mlw_settings *settings = &options.settings;

    for (char **at = arguments + 1; *at; at++) {
        const char *value;

        if (take_option(command, &at, "--bitrate", &value)) {
            settings->bitrate_kbps = number_of(command, value);
            check(command, value,
                  settings->bitrate_kbps ? MLW_OK : MLW_ERROR_BITRATE);
        } else if (take_option(command, &at, "--quality", &value)) {
            settings->quality = number_of(command, value);
            settings->hold_quality = true;
        } else if (take_option(command, &at, "--packet-ms", &value)) {
            double ms = number_of(command, value);

            settings->packet_ms =
                ms >= 1 && ms <= INT16_MAX && ms == floor(ms) ? (int)ms : -1;
        } else if (!strcmp(*at, "--full-band") ||
                   !strcmp(*at, "--no-full-band")) {
            settings->full_band = !strcmp(*at, "--full-band");
            options.chose_band = true;
        } else {
            take_common(command, &at);
        }
    }
    return options;
}

/* What goes to a pipe leaves at once, since it may be live. */
static bool write_bytes(void *file, const void *bytes, size_t size)
{
    return fwrite(bytes, size, 1, file) &&
           (is_output_hidden() || !fflush(file));
}

static mlw_writer *set_up_writer(const Encoding *encoding)
{
    const Command *command = encoding->command;
    const mlw_model *model = encoding->model;
    const mlw_settings *settings = &encoding->settings;
    size_t size = mlw_writer_size(model, settings);
    mlw_writer *writer;
    mlw_stream stream;
    int status = mlw_writer_setup(&writer, model, settings, NULL,
                                  allocate(command, size), size);

    if (status == MLW_ERROR_BITRATE &&
        !mlw_stream_for(model, settings, &stream)) {
        mlw_bitrates range = mlw_stream_bitrates(&stream);

        fail(command,
             "a bitrate of %g kbps is out of range for this audio; choose %g "
             "to %g kbps",
             settings->bitrate_kbps, range.least_kbps, range.most_kbps);
    }
    check(command, command->input_path, status);
    return writer;
}

/* RIFF names no encoding. Text that is not UTF-8 is taken as Latin-1. */
static void convert_from_latin_1(const Command *command, mlw_tag *tag)
{
    char *out = allocate(command, 2 * strlen(tag->value));
    const char *in = tag->value;

    for (tag->value = out; *in; in++) {
        uint8_t byte = (uint8_t)*in;

        if (byte >= 0x80)
            *out++ = (char)(0xC0 | byte >> 6);
        *out++ = (char)(byte >= 0x80 ? byte & 0xBF : byte);
    }
    *out = 0;
}

static mlw_writer *start_file(Encoding *encoding, bool full_band, FILE *output)
{
    const Command *command = encoding->command;
    WavReader *wav = &encoding->wav;

    encoding->settings.full_band = full_band;

    mlw_writer *writer = set_up_writer(encoding);
    int status = mlw_writer_start(writer, write_bytes, output, wav->tags,
                                  wav->tag_count);

    if (status == MLW_ERROR_TAGS) {
        for (size_t i = 0; i < wav->tag_count; i++)
            convert_from_latin_1(command, wav->tags + i);
        status = mlw_writer_start(writer, write_bytes, output, wav->tags,
                                  wav->tag_count);
    }
    check(command, command->output_path, status);
    return writer;
}

static bool is_from_audiomoth(const WavReader *wav)
{
    for (size_t i = 0; i < wav->tag_count; i++)
        if (strstr(wav->tags[i].value, "AudioMoth"))
            return wav->format.channels == 1;
    return false;
}

/* Lossy coding would destroy the counts, and with them every later time. */
static void refuse_skipped_silence(Encoding *encoding, const float *audio,
                                   size_t samples)
{
    int *run = &encoding->skip_samples;

    for (size_t i = 0; i < samples; i++) {
        if (fabsf(audio[i]) == 0x1p-15f)
            *run = *run > SKIP_COUNT_SAMPLES
                       ? 1
                       : *run + (*run < SKIP_COUNT_SAMPLES);
        else
            *run = !audio[i] && *run >= SKIP_COUNT_SAMPLES ? *run + 1 : 0;

        if (*run == SKIP_BLOCK_SAMPLES)
            fail(encoding->command,
                 "%s is a triggered recording; use `melwire encode`, which "
                 "puts its silences back",
                 encoding->command->input_path);
    }
}

static size_t read_block(Encoding *encoding, float *audio)
{
    const Command *command = encoding->command;
    WavReader *wav = &encoding->wav;
    size_t samples = wav_read(wav, audio);

    if (ferror(wav->file) || wav->problem)
        fail(command, "%s: %s", command->input_path,
             ferror(wav->file) ? strerror(errno) : wav->problem);
    if (encoding->is_audiomoth)
        refuse_skipped_silence(encoding, audio, samples);
    return samples;
}

static void push(Encoding *encoding, const float *audio, size_t samples)
{
    const Command *command = encoding->command;

    encoding->samples += samples;
    if (encoding->meter)
        mlw_ultrasound_meter_push(encoding->meter, audio, samples);
    if (encoding->spare_writer)
        check(command, "the temporary folder",
              mlw_writer_push(encoding->spare_writer, audio, samples));
    check(command, command->output_path,
          mlw_writer_push(encoding->writer, audio, samples));
}

static void start_meter(Encoding *encoding)
{
    int rate_hz = encoding->settings.sample_rate_hz;
    int channels = encoding->settings.channels;
    size_t size = mlw_ultrasound_meter_size(rate_hz, channels);

    encoding->meter_memory = allocate(encoding->command, size);
    check(encoding->command, encoding->command->input_path,
          mlw_ultrasound_meter_setup(&encoding->meter, rate_hz, channels,
                                     encoding->meter_memory, size));
}

static double end_meter(Encoding *encoding)
{
    double share = mlw_ultrasound_meter_finish(encoding->meter);

    free(encoding->meter_memory);
    encoding->meter = encoding->meter_memory = NULL;
    return share;
}

static void push_the_rest(Encoding *encoding)
{
    for (size_t samples; (samples = read_block(encoding, block));)
        push(encoding, block, samples);
}

static void start_by_whole_file(Encoding *encoding)
{
    start_meter(encoding);
    for (size_t samples; (samples = read_block(encoding, block));)
        mlw_ultrasound_meter_push(encoding->meter, block, samples);
    wav_rewind(&encoding->wav);
    encoding->writer =
        start_file(encoding, end_meter(encoding), encoding->output);
}

static void start_at_both_bands(Encoding *encoding)
{
    if (!(encoding->spare_output = tmpfile()))
        fail(encoding->command, "the temporary folder: %s", strerror(errno));

    start_meter(encoding);
    encoding->spare_writer = start_file(encoding, true, encoding->spare_output);
    encoding->writer = start_file(encoding, false, encoding->output);
}

static void start_by_first_packet(Encoding *encoding)
{
    const mlw_settings *settings = &encoding->settings;
    int packet_ms = settings->packet_ms ? settings->packet_ms : MAX_PACKET_MS;
    size_t wanted = (size_t)(settings->sample_rate_hz * packet_ms / 1000);
    size_t channels = (size_t)settings->channels, held = 0, samples = 1;
    float *audio = allocate(encoding->command,
                            wanted * channels * sizeof *audio + sizeof block);

    start_meter(encoding);
    for (; samples && held < wanted; held += samples)
        samples = read_block(encoding, audio + held * channels);
    mlw_ultrasound_meter_push(encoding->meter, audio, held);

    encoding->writer =
        start_file(encoding, end_meter(encoding), encoding->output);
    if (!settings->full_band)
        start_meter(encoding);
    push(encoding, audio, held);
    free(audio);
}

/* A file's header states its band, so that is chosen by as much of the sound as
 * can be heard before the header must leave. */
static void start(Encoding *encoding, bool chose_band)
{
    mlw_settings full = encoding->settings, narrow = encoding->settings;
    int rate_hz = full.sample_rate_hz;

    full.full_band = true;
    narrow.full_band = false;

    bool is_measured = mlw_band_depends_on_sound(rate_hz);
    bool is_open = !chose_band && is_measured &&
                   mlw_writer_size(encoding->model, &full) &&
                   mlw_writer_size(encoding->model, &narrow);

    /* Ultrasound is rare at ordinary rates, so reading twice is mostly waste.
     */
    encoding->may_start_again = is_open && encoding->wav.is_seekable &&
                                is_output_hidden() &&
                                rate_hz <= MLW_MAX_ORDINARY_RATE_HZ;

    if (encoding->may_start_again) {
        start_meter(encoding);
        encoding->writer = start_file(encoding, false, encoding->output);
    } else if (is_open && encoding->wav.is_seekable) {
        start_by_whole_file(encoding);
    } else if (is_open && is_output_hidden()) {
        start_at_both_bands(encoding);
    } else if (is_open && rate_hz <= MLW_MAX_ORDINARY_RATE_HZ) {
        start_by_first_packet(encoding);
    } else {
        /* A bitrate may be too low for the one band, or too high for the
         * other. */
        bool full_band =
            chose_band
                ? encoding->settings.full_band
                : rate_hz > MAX_NARROW_RATE_HZ ||
                      (is_measured && mlw_writer_size(encoding->model, &full));

        encoding->writer = start_file(encoding, full_band, encoding->output);
        if (is_measured && !full_band)
            start_meter(encoding);
    }
}

static void empty_output(const Encoding *encoding)
{
    if (fseeko(encoding->output, 0, SEEK_SET) ||
        ftruncate(fileno(encoding->output), 0))
        fail(encoding->command, "%s: %s", encoding->command->output_path,
             strerror(errno));
}

static void code_again_at_full_band(Encoding *encoding)
{
    empty_output(encoding);
    wav_rewind(&encoding->wav);
    encoding->samples = 0;
    encoding->writer = start_file(encoding, true, encoding->output);
    push_the_rest(encoding);
}

static void replace_output_by_spare(const Encoding *encoding)
{
    const Command *command = encoding->command;
    FILE *spare = encoding->spare_output, *output = encoding->output;

    check(command, "the temporary folder",
          mlw_writer_finish(encoding->spare_writer));

    empty_output(encoding);

    bool is_copied = !fseeko(spare, 0, SEEK_SET);

    for (size_t size;
         is_copied && (size = fread(block, 1, sizeof block, spare));)
        is_copied = write_bytes(output, block, size);
    if (!is_copied || ferror(spare))
        fail(command, "%s: %s", command->output_path, strerror(errno));
}

/* Return the share of the energy that was ultrasound, and is not kept. */
static double finish(Encoding *encoding)
{
    const Command *command = encoding->command;
    double share = end_meter(encoding);

    if (share && encoding->may_start_again) {
        code_again_at_full_band(encoding);
        share = 0;
    }

    if (share && encoding->spare_writer) {
        replace_output_by_spare(encoding);
        share = 0;
    } else {
        check(command, command->output_path,
              mlw_writer_finish(encoding->writer));
    }
    finish_output(command, encoding->output);
    return share;
}

int main(int count, char **arguments)
{
    Command command = {.name = "mlwenc", .usage = USAGE};
    Options options = count ? parse(&command, arguments) : (Options){0};
    Encoding encoding = {.command = &command, .settings = options.settings};
    const WavReader *wav = &encoding.wav;
    FILE *input = open_input(&command);
    const char *problem = wav_open(&encoding.wav, input);

    if (problem)
        fail(&command, "%s: %s", command.input_path,
             ferror(input) ? strerror(errno) : problem);

    encoding.settings.sample_rate_hz = wav->format.sample_rate_hz;
    encoding.settings.channels = wav->format.channels;
    encoding.is_audiomoth = is_from_audiomoth(wav);
    encoding.model = load_model(&command, NULL);
    encoding.output = open_output(&command, input);

    start(&encoding, options.chose_band);
    push_the_rest(&encoding);

    double lost_share = finish(&encoding);
    uint64_t replaced = mlw_writer_losses(encoding.writer).replaced_samples;

    if (lost_share)
        say(&command,
            "the sound above %d kHz (%.3g%% of the energy) is not kept; give "
            "--full-band, at a bitrate that allows it",
            MLW_CODED_BAND_HZ / 1000, 100 * lost_share);
    if (*wav->left_out)
        say(&command,
            "metadata such as \"%s\" is not kept; `melwire encode` keeps it",
            wav->left_out);
    if (replaced)
        say(&command, "%" PRIu64 " NaN or infinite samples were coded as 0",
            replaced);
    if (wav->is_cut_short)
        say(&command, "%s is cut short; the %.3f s that it has were encoded",
            command.input_path,
            (double)encoding.samples / wav->format.sample_rate_hz);
    return replaced || wav->is_cut_short ? EXIT_DAMAGED : EXIT_SUCCESS;
}
