/* mlwenc: a WAV file to a .mlw file. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "wav.h"

enum {
    MAX_ORDINARY_RATE_HZ = 48000
};

static const char USAGE[] =
    "usage: mlwenc [OPTIONS] IN.wav OUT.mlw\n"
    "\n"
    "  --bitrate KBPS  over all channels (default: by the sample rate)\n"
    "  --quality Q     0 to 10, in place of a bitrate\n"
    "  --packet-ms MS  20 to 1000, a multiple of 20 (default 1000)\n"
    "  --full-band     keep sound above 20 kHz (the default above 48 kHz)\n"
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

static bool write_bytes(void *file, const void *bytes, size_t size)
{
    return fwrite(bytes, size, 1, file);
}

static mlw_writer *set_up_writer(const Command *command,
                                 const mlw_settings *settings)
{
    mlw_model *model = load_model(command, NULL);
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

static void start_file(const Command *command, mlw_writer *writer,
                       WavReader *wav, FILE *output)
{
    int status = mlw_writer_start(writer, write_bytes, output, wav->tags,
                                  wav->tag_count);

    if (status == MLW_ERROR_TAGS) {
        for (size_t i = 0; i < wav->tag_count; i++)
            convert_from_latin_1(command, wav->tags + i);
        status = mlw_writer_start(writer, write_bytes, output, wav->tags,
                                  wav->tag_count);
    }
    check(command, command->output_path, status);
}

/* Return how many samples there were. */
static uint64_t encode(const Command *command, mlw_writer *writer,
                       WavReader *wav)
{
    static float audio[BLOCK_SAMPLES * MLW_MAX_CHANNELS];
    uint64_t total = 0;

    for (size_t samples; (samples = wav_read(wav, audio)); total += samples)
        check(command, command->output_path,
              mlw_writer_push(writer, audio, samples));

    if (ferror(wav->file))
        fail(command, "%s: %s", command->input_path, strerror(errno));
    check(command, command->output_path, mlw_writer_finish(writer));
    return total;
}

int main(int count, char **arguments)
{
    Command command = {.name = "mlwenc", .usage = USAGE};
    Options options = count ? parse(&command, arguments) : (Options){0};
    FILE *input = open_input(&command);
    WavReader wav;
    const char *problem = wav_open(&wav, input);

    if (problem)
        fail(&command, "%s: %s", command.input_path,
             ferror(input) ? strerror(errno) : problem);

    options.settings.sample_rate_hz = wav.format.sample_rate_hz;
    options.settings.channels = wav.format.channels;
    if (!options.chose_band)
        options.settings.full_band =
            wav.format.sample_rate_hz > MAX_ORDINARY_RATE_HZ;

    mlw_writer *writer = set_up_writer(&command, &options.settings);
    FILE *output = open_output(&command, input);

    start_file(&command, writer, &wav, output);

    uint64_t samples = encode(&command, writer, &wav);
    uint64_t replaced = mlw_writer_losses(writer).replaced_samples;

    finish_output(&command, output);
    if (*wav.left_out)
        say(&command,
            "metadata such as \"%s\" is not kept; `melwire encode` keeps it",
            wav.left_out);
    if (replaced)
        say(&command, "%" PRIu64 " NaN or infinite samples were coded as 0",
            replaced);
    if (wav.is_cut_short)
        say(&command, "%s is cut short; the %.3f s that it has were encoded",
            command.input_path, (double)samples / wav.format.sample_rate_hz);
    return replaced || wav.is_cut_short ? EXIT_DAMAGED : EXIT_SUCCESS;
}
