/* mlwdec: a .mlw file to a WAV file. */
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "command.h"
#include "wav.h"

enum {
    MAX_LISTED = 20
}; /* stretches of damage */

static const double MAX_SECONDS = 1e9;

static const char USAGE[] =
    "usage: mlwdec [OPTIONS] IN.mlw OUT.wav\n"
    "\n"
    "  --format F    f32 (the default), s16 or s24\n"
    "  --start S     in seconds\n"
    "  --duration S  in seconds\n"
    "  --model M     a bundled model's name, or a file of flat weights\n"
    "  --force       replace OUT.wav if it exists\n"
    "\n"
    "A file named - is a pipe. Exit status 3 means that damage was "
    "concealed.\n";

typedef struct {
    WavFormat format;
    double start_s, duration_s;
} Options;

typedef struct {
    const Command *command;
    FILE *file;
    bool is_pipe;
    uint64_t offset; /* in a pipe, how far it is; in a file, where it began */
    double sample_rate_hz;
    uint64_t damage_count;
} Input;

static Options parse(Command *command, char **arguments)
{
    Options options = {
        .format = {.sample_bytes = sizeof(float), .has_floats = true},
        .duration_s = MAX_SECONDS};

    for (char **at = arguments + 1; *at; at++) {
        const char *value;

        if (take_option(command, &at, "--format", &value)) {
            if (strcmp(value, "f32") && strcmp(value, "s16") &&
                strcmp(value, "s24"))
                fail_usage(command, "there is no format ", value);
            options.format.has_floats = *value == 'f';
            options.format.sample_bytes = atoi(value + 1) / 8;
        } else if (take_option(command, &at, "--start", &value)) {
            options.start_s = fmin(number_of(command, value), MAX_SECONDS);
        } else if (take_option(command, &at, "--duration", &value)) {
            options.duration_s = fmin(number_of(command, value), MAX_SECONDS);
        } else {
            take_common(command, &at);
        }
    }
    return options;
}

/* A pipe gives what has come, so that a live stream is not held up. */
static ptrdiff_t read_bytes(void *context, uint64_t offset, void *bytes,
                            size_t size)
{
    Input *input = context;
    int descriptor = fileno(input->file);
    uint64_t to_skip;
    ssize_t found;

    if (!input->is_pipe) {
        found = pread(descriptor, bytes, size, (off_t)(input->offset + offset));
        return found < 0 ? MLW_ERROR_IO : found;
    }

    do {
        to_skip = offset - input->offset;
        found = read(descriptor, bytes,
                     to_skip && to_skip < size ? (size_t)to_skip : size);
        if (found < 0)
            return MLW_ERROR_IO;
        input->offset += (uint64_t)found;
    } while (to_skip && found);
    return found;
}

static void report(void *context, const mlw_damage *damage)
{
    Input *input = context;
    double from_s = (double)damage->first_sample / input->sample_rate_hz;
    double to_s = from_s + (double)damage->samples / input->sample_rate_hz;

    if (++input->damage_count > MAX_LISTED)
        return;

    if (damage->samples)
        say(input->command,
            "at byte %" PRIu64 ", %s; %.3f to %.3f s is concealed",
            damage->offset, damage->reason, from_s, to_s);
    else
        say(input->command, "at byte %" PRIu64 ", %s", damage->offset,
            damage->reason);
}

/* Start the output, with the tags that WAV has a place for. */
static void start_wav(const Command *command, const mlw_header *header,
                      WavWriter *wav)
{
    mlw_tag kept[MAX_INFO_TAGS], tag;
    mlw_bytes tags = header->tags;
    char *text = allocate(command, tags.size);
    size_t count = 0;
    bool leaves_out = header->attachments_size;

    wav->format.sample_rate_hz = header->stream.sample_rate_hz;
    wav->format.channels = header->stream.channels;
    wav->format.channel_mask = usual_mask(header->stream.channels);

    while (mlw_next_tag(&tags, &tag, text, tags.size) > 0) {
        if (!strcmp(tag.name, MASK_TAG))
            wav->format.channel_mask = (uint32_t)strtoul(tag.value, NULL, 16);
        else if (info_id_of(tag.name) && count < MAX_INFO_TAGS)
            kept[count++] = tag;
        else
            leaves_out = true;
        text += strlen(tag.name) + 1 + strlen(tag.value) + 1;
    }

    wav_start(wav, kept, count);
    if (leaves_out)
        say(command, "some tags, pictures or chapters are not written; "
                     "`melwire decode` writes them");
}

static void decode(const Command *command, mlw_reader *reader, uint64_t skip,
                   uint64_t count, WavWriter *wav)
{
    static float audio[BLOCK_SAMPLES * MLW_MAX_CHANNELS];

    while (skip || count) {
        uint64_t *left = skip ? &skip : &count;
        int wanted = *left < BLOCK_SAMPLES ? (int)*left : BLOCK_SAMPLES;
        int samples = check(command, command->input_path,
                            mlw_reader_read(reader, audio, wanted));

        if (!samples) {
            check(command, command->input_path,
                  skip ? MLW_ERROR_POSITION : MLW_OK);
            return;
        }
        if (!skip)
            wav_write(wav, audio, (size_t)samples);
        if ((!is_output_hidden() && fflush(wav->file)) || ferror(wav->file))
            fail(command, "%s: %s", command->output_path, strerror(errno));
        *left -= (unsigned)samples;
    }
}

static mlw_reader *open_reader(const Command *command, Input *input,
                               mlw_header *header)
{
    mlw_source source = {read_bytes, report, input};
    size_t size = mlw_reader_size();
    mlw_reader *reader;

    check(command, command->input_path,
          mlw_reader_setup(&reader, &source, allocate(command, size), size));
    check(command, command->input_path, mlw_reader_header(reader, header));
    input->sample_rate_hz = header->stream.sample_rate_hz;

    /* Floats hold any peak, and integers count what they clip. */
    mlw_model *model = load_model(command, &header->stream);

    size = mlw_reader_decoder_size(reader, model);
    check(command, command->input_path,
          mlw_reader_decoder_setup(reader, model, FLT_MAX, NULL,
                                   allocate(command, size), size));
    return reader;
}

int main(int count, char **arguments)
{
    Command command = {.name = "mlwdec", .usage = USAGE};
    Options options = count ? parse(&command, arguments) : (Options){0};
    Input input = {.command = &command, .file = open_input(&command)};
    mlw_header header;

    input.is_pipe = ftello(input.file) < 0;
    input.offset = input.is_pipe ? 0 : (uint64_t)ftello(input.file);

    mlw_reader *reader = open_reader(&command, &input, &header);
    uint64_t start = (uint64_t)rint(options.start_s * input.sample_rate_hz);

    if (start && !input.is_pipe) {
        check(&command, command.input_path, mlw_reader_seek(reader, start));
        start = 0;
    }

    WavWriter wav = {.file = open_output(&command, input.file),
                     .format = options.format};

    wav.is_seekable =
        !ftello(wav.file) && !(fcntl(fileno(wav.file), F_GETFL) & O_APPEND);
    start_wav(&command, &header, &wav);
    decode(&command, reader, start,
           (uint64_t)rint(options.duration_s * input.sample_rate_hz), &wav);
    wav_finish(&wav);
    finish_output(&command, wav.file);

    if (input.damage_count > MAX_LISTED)
        say(&command, "and %" PRIu64 " more", input.damage_count - MAX_LISTED);
    if (wav.clipped_samples)
        say(&command,
            "%" PRIu64 " samples were clipped; the format f32 keeps them",
            wav.clipped_samples);
    return input.damage_count ? EXIT_DAMAGED : EXIT_SUCCESS;
}
