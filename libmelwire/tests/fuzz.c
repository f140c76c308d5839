/* A target for libFuzzer. An input's first byte chooses a parser, and its
 * second chooses how that is called. With MELWIRE_FUZZ_SEEDS set to a folder,
 * valid inputs for every parser are first written there. */
#include <math.h>

#include "muxer.h"
#include "seek_index.h"
#include "support.h"
#include "wav.h"

enum {
    MAX_STEPS = 6, /* of decoding in one run, which is where the time goes */
    READ_SAMPLES = 700,
    MODEL_CHECKSUM_AT = 8,
    MODEL_ID_AT = 12,
    MODEL_INDEX_BYTES = 488,
    LONG_RECORD = 0x80,
    FEW_SEEK_POINTS = 4,
};

static const mlw_settings SHAPES[] = {
    {8000, 1, 6, .packet_ms = 20},
    {16000, 1, 24, .packet_ms = 40},
    {48000, 2, 64, .packet_ms = 20},
    {11025, 3, 30, .packet_ms = 60},
    {96000, 1, 128, .packet_ms = 20, .full_band = true},
    {16000, 2, 12, .packet_ms = 20},
};

/* No mutation would pass a true checksum. With this, zeros pass. */
uint32_t mlw_crc(uint32_t crc, const uint8_t *bytes, size_t size)
{
    return (void)crc, (void)bytes, (void)size, 0;
}

static const mlw_model *model_by(int choice)
{
    return model_named(choice & 1 ? "melwire-1" : "melwire-2");
}

static mlw_settings shape_by(int choice)
{
    return SHAPES[(size_t)choice / 2 % COUNT(SHAPES)];
}

/* Take a length and that many bytes, into an allocation of their own. */
static mlw_bytes take_record(mlw_bytes *input)
{
    size_t size = 0, at = 0;

    if (input->size)
        size = input->data[at++];
    if (size >= LONG_RECORD && at < input->size)
        size = (size - LONG_RECORD) << 8 | input->data[at++];
    if (size > input->size - at)
        size = input->size - at;

    mlw_bytes record = {memcpy(borrow(size), input->data + at, size), size};

    *input = (mlw_bytes){input->data + at + size, input->size - at - size};
    return record;
}

static void check_audio(const float *audio, size_t count)
{
    for (size_t i = 0; i < count; i++)
        CHECK(fabsf(audio[i]) <= MLW_MAX_PEAK);
}

static void read_file(int choice, mlw_bytes input)
{
    static float audio[READ_SAMPLES * MLW_MAX_CHANNELS];
    MemoryFile file = {(uint8_t *)input.data, input.size, .stalls = choice & 1,
                       .most_read_bytes = choice & 2 ? 5 : 0};
    mlw_reader *reader;
    mlw_header header;
    uint64_t length = 0;
    mlw_tag tag;
    int status;

    if (open_reader(&file, &reader, &header))
        return;

    size_t size = header.tags.size;
    char *text = borrow(size);

    while (mlw_next_tag(&header.tags, &tag, text, size) > 0)
        CHECK(strlen(tag.name) + strlen(tag.value) < size);

    if (choice & 4) {
        while ((status = mlw_reader_length(reader, &length)) == MLW_ERROR_WAIT)
            continue;
        if (status)
            return;

        uint64_t position = length / 31 * (unsigned)(choice >> 3);

        while ((status = mlw_reader_seek(reader, position)) == MLW_ERROR_WAIT)
            continue;
        CHECK(!status || status == MLW_ERROR_FALSE_MARKERS);
        length -= position;
    }

    size = read_audio(reader, header.stream.channels, audio, READ_SAMPLES);
    check_audio(audio, size * (size_t)header.stream.channels);
    CHECK(!(choice & 4) || size <= length);
}

static bool discard(void *context, const void *bytes, size_t size)
{
    *(size_t *)context += size;
    return bytes;
}

/* Time never goes back, and whatever the parser gives can go to the muxer. */
static void check_section(const Section *section, uint64_t *next_index,
                          Muxer *muxer)
{
    const BodyPart *interval = &section->interval;

    if (section->lost_from < section->lost_to) {
        CHECK(section->lost_from >= *next_index);
        *next_index = section->lost_to;
    }
    CHECK(!interval->count || (section->given_count <= section->taken_count &&
                               section->taken_count <= interval->count));

    for (int at = section->taken_count; at < interval->count; at++) {
        mlw_payload payload = payload_in(interval, at);
        size_t written = 0;

        CHECK(payload.index >= *next_index);
        *next_index = payload.index + 1;
        muxer->context = &written;
        mlw_mux_packet(muxer, &payload, interval->pre_roll);
        CHECK(written <= payload.bytes.size + MAX_FRAMING_BYTES);
    }
}

/* Lend the parser a file as it arrives, with no model, as Python does. */
static void parse_in_pieces(int choice, mlw_bytes input)
{
    Parser parser = {.is_live = choice & 1};
    const mlw_stream *stream = &parser.header.header.stream;
    SeekIndex index = {borrow(FEW_SEEK_POINTS * sizeof(SeekPoint)),
                       .capacity = FEW_SEEK_POINTS};
    Section section = {.is_final = false};
    Muxer muxer = {.write = discard};
    uint64_t next_index = 0;
    size_t end = 0, written = 0;
    int status = MLW_ERROR_WAIT;

    while (status == MLW_ERROR_WAIT) {
        CHECK(!parser.has_all);
        end += choice & 2 ? mlw_parser_skip_unread(&parser) : 0;
        parser.has_all = end >= input.size;

        size_t size = parser.has_all ? 0 : input.size - end;

        end += size < 1u + choice / 4 ? size : 1u + choice / 4;
        size = end - parser.state.offset;

        /* An allocation of their own shows any read beyond what is held. */
        uint8_t *lent = malloc(size);

        if (size)
            memcpy(lent, input.data + parser.state.offset, size);
        parser.held = (mlw_bytes){lent, size};
        status = mlw_parse_header(&parser);
        muxer.stream = *stream;

        while (!status && !section.is_final &&
               !(status = mlw_parse_section(&parser, &section))) {
            check_section(&section, &next_index, &muxer);
            mlw_index_section(&index, stream, &section);
        }
        free(lent);
    }

    if (!status) {
        const SeekPoint *point =
            mlw_point_before(stream, index.points, index.count, next_index / 2);

        CHECK(!point || point->index < next_index / 2);
        muxer.context = &written;
        mlw_mux_end(&muxer);
        CHECK(written <= MAX_FRAMING_BYTES);
    }
}

/* A segment with a pre-roll, a gap, a trim and attachments. Zeros pass for
 * its header's checksum. */
static MemoryFile make_segment(const mlw_model *model,
                               const mlw_settings *settings)
{
    static const char rest[] = "\x32\0\x09\x09\0\0\0\0attached";
    MemoryFile file = {.data = borrow(1 << 14), .capacity = 1 << 14};
    Muxer muxer = {.write = append_bytes, .context = &file};

    CHECK(!mlw_stream_for(model, settings, &muxer.stream));
    file.size = (size_t)mlw_put_header_start(file.data, &muxer.stream, 0);
    file.data[MAGIC_BYTES] = ATTACHING_VERSION;
    append_bytes(&file, rest, sizeof rest);

    for (unsigned at = 0; at < 24; at++) {
        mlw_payload payload = {{(const uint8_t *)rest, at % 3},
                               5 + at + at / 8 * 99,
                               .sync = at % 4 == 0};

        CHECK(!mlw_mux_packet(&muxer, &payload, at < 4));
    }
    mlw_mux_end(&muxer);
    return file;
}

static void decode_payloads(int choice, mlw_bytes input)
{
    const mlw_model *model = model_by(choice);
    mlw_settings settings = shape_by(choice);
    mlw_decoder *decoder;
    mlw_stream stream;

    settings.independent = choice & 0x80;
    CHECK(!mlw_stream_for(model, &settings, &stream));

    size_t size = mlw_workspace_size(model, &stream);
    mlw_workspace workspace = {borrow(size), size};
    size_t rows = (size_t)(stream.packet_frames * stream.channels);
    mlw_output output = {
        .audio = borrow(rows * (size_t)stream.frame_samples * sizeof(float)),
        .frames = borrow(rows * MLW_BANDS * sizeof(float)),
        .latents = borrow(rows * MLW_RECORD * sizeof(int16_t)),
    };

    size = mlw_decoder_size(model, &stream);
    CHECK(!mlw_decoder_setup(&decoder, model, &stream, MLW_MAX_PEAK, NULL,
                             borrow(size), size));

    for (unsigned index = 0; input.size && index < MAX_STEPS; index++) {
        mlw_payload payload = {take_record(&input), index,
                               .sync = !index || settings.independent};
        mlw_bytes stripped;

        if (choice & 0x40) {
            mlw_strip(decoder, workspace, &payload, &stripped);
            continue;
        }
        if (mlw_decode(decoder, workspace, &payload, &output))
            CHECK(!mlw_conceal(decoder, workspace, 0, &output));
        check_audio(output.audio,
                    (size_t)(output.sample_count * stream.channels));
    }
}

static void decode_with(const mlw_model *model, mlw_bytes config, int lost,
                        mlw_bytes input)
{
    size_t size = mlw_packet_decoder_size(model, config);
    mlw_packet_decoder *decoder;
    mlw_stream stream;

    if (mlw_packet_decoder_setup(&decoder, model, config, MLW_MAX_PEAK, NULL,
                                 borrow(size), size))
        return;

    CHECK(!mlw_parse_config(config, &stream));
    size = (size_t)stream.packet_frames * (size_t)stream.frame_samples *
           (size_t)stream.channels;

    float *audio = borrow(size * sizeof *audio);
    int rows = stream.packet_frames * stream.channels;

    for (int step = 0; input.size && step < MAX_STEPS && step * rows < 24;
         step++) {
        mlw_bytes packet = take_record(&input);

        if (lost >> step & 1) {
            CHECK(mlw_packet_conceal(decoder, packet, audio) >= 0);
            check_audio(audio, size);
        }
        CHECK(mlw_packet_decode(decoder, packet, audio) >= 0);
        check_audio(audio, size);
    }
}

static void decode_packets(int choice, mlw_bytes input)
{
    mlw_bytes config = take_record(&input);
    mlw_stream stream;

    if (!mlw_parse_config(config, &stream))
        decode_with(model_for(&stream), config, choice, input);
}

static void put_record(MemoryFile *file, mlw_bytes record)
{
    uint8_t size[] = {LONG_RECORD | record.size >> 8, (uint8_t)record.size};
    bool is_short = record.size < LONG_RECORD;

    append_bytes(file, size + is_short, sizeof size - is_short);
    append_bytes(file, record.data, record.size);
}

/* Give the config and the packets as records, or nothing. */
static MemoryFile encode_packets(const mlw_model *model,
                                 const mlw_settings *settings,
                                 const float *audio, size_t samples)
{
    MemoryFile file = {.data = borrow(1 << 14), .capacity = 1 << 14};
    size_t size = mlw_packet_encoder_size(model, settings);
    mlw_packet_encoder *encoder;
    mlw_bytes packet;

    if (mlw_packet_encoder_setup(&encoder, model, settings, NULL, borrow(size),
                                 size))
        return file;

    put_record(&file, mlw_packet_encoder_config(encoder));
    for (size_t at = 0; at < samples;) {
        int taken =
            mlw_packet_encode(encoder, audio + at * (size_t)settings->channels,
                              samples - at, &packet);

        CHECK(taken > 0);
        CHECK(!settings->max_bytes ||
              packet.size <= (size_t)settings->max_bytes);
        if (packet.size)
            put_record(&file, packet);
        at += (size_t)taken;
    }
    return file;
}

static void decode_records(const mlw_model *model, MemoryFile file)
{
    mlw_bytes records = {file.data, file.size};
    mlw_bytes config = take_record(&records);

    decode_with(model, config, 2, records);
}

static mlw_settings call_by(int choice)
{
    mlw_settings settings = shape_by(choice & 0xF);

    settings.full_band = false;
    settings.redundancy = choice & 0x10 ? 2 : 0;
    settings.bitrate_kbps *= settings.redundancy ? 2 : 1;
    settings.dtx = choice & 0x20;
    settings.cbr = choice & 0x40;
    settings.packet_ms = choice & 0x80 ? 10 : settings.packet_ms;
    return settings;
}

/* The input is floats of any value, over and over. */
static void encode_audio(int choice, mlw_bytes input)
{
    mlw_settings settings = call_by(choice);
    size_t samples = (size_t)settings.sample_rate_hz * 3 / 50;
    size_t size = samples * (size_t)settings.channels * sizeof(float);
    uint8_t *audio = borrow(size);

    for (size_t i = 0; i < size; i++)
        audio[i] = input.size ? input.data[i % input.size] : 0;
    settings.max_bytes = input.size % 2 ? *input.data : 0;
    decode_records(model_by(choice), encode_packets(model_by(choice), &settings,
                                                    (float *)audio, samples));
}

/* The input is changes to a model: three bytes of place, and a value. */
static void load_model(int choice, mlw_bytes input)
{
    mlw_bytes flat =
        mlw_bundled_model_named(choice & 1 ? "melwire-1" : "melwire-2");
    uint8_t *copy = memcpy(borrow(flat.size), flat.data, flat.size);
    size_t span = choice & 2 ? flat.size : MODEL_INDEX_BYTES;
    uint64_t sum = 1, sum_of_sums = 0;
    mlw_model *model;

    for (const uint8_t *at = input.data; at + 4 <= input.data + input.size;
         at += 4)
        copy[(size_t)(at[0] | at[1] << 8 | at[2] << 16) % span] = at[3];

    size_t size = mlw_model_size(flat = (mlw_bytes){copy, flat.size});

    for (size_t i = MODEL_ID_AT; size && i < flat.size; i++)
        sum_of_sums += sum += copy[i];
    for (int i = 0; i < 4; i++)
        copy[MODEL_CHECKSUM_AT + i] =
            (uint8_t)((sum_of_sums % 65521 << 16 | sum % 65521) >> 8 * i);

    if (size && !mlw_model_setup(&model, flat, borrow(size), size))
        decode_records(
            model, encode_packets(model, SHAPES, make_sound(SHAPES, 480), 480));
}

static void read_wav(int choice, mlw_bytes input)
{
    static float audio[BLOCK_SAMPLES * MLW_MAX_CHANNELS];
    FILE *file = fmemopen((void *)input.data, input.size, "rb");
    WavReader reader = {0};

    (void)choice;
    if (file && !wav_open(&reader, file))
        while (wav_read(&reader, audio))
            continue;
    wav_close(&reader);
}

static void (*const TARGETS[])(int, mlw_bytes) = {
    read_file,  decode_payloads, decode_packets,  encode_audio,
    load_model, read_wav,        parse_in_pieces,
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size >= 2)
        TARGETS[data[0] % COUNT(TARGETS)](data[1],
                                          (mlw_bytes){data + 2, size - 2});
    release_all();
    return 0;
}

static void write_seed(const char *folder, void (*target)(int, mlw_bytes),
                       int choice, MemoryFile file)
{
    static int count;
    char path[FILENAME_MAX];
    int number = 0;

    while (TARGETS[number] != target)
        number++;
    snprintf(path, sizeof path, "%s/seed-%d", folder, count++);

    FILE *seed = fopen(path, "wb");

    CHECK(seed);
    fprintf(seed, "%c%c", number, choice);
    fwrite(file.data, 1, file.size, seed);
    CHECK(!fclose(seed));
}

static MemoryFile encode_payloads(const mlw_model *model,
                                  const mlw_settings *settings,
                                  const float *audio, size_t samples)
{
    MemoryFile file = {.data = borrow(1 << 14), .capacity = 1 << 14};
    mlw_encoder *encoder;
    mlw_payload payload;
    mlw_stream stream;

    CHECK(!mlw_stream_for(model, settings, &stream));

    size_t size = mlw_workspace_size(model, &stream), taken;
    mlw_workspace workspace = {borrow(size), size};

    size = mlw_encoder_size(model, &stream);
    CHECK(
        !mlw_encoder_setup(&encoder, model, &stream, NULL, borrow(size), size));
    CHECK(!mlw_encoder_set_bitrate(encoder, settings->bitrate_kbps));
    for (size_t at = 0; at < samples; at += taken)
        if (mlw_encode(encoder, workspace, audio + at * (size_t)stream.channels,
                       samples - at, &taken, &payload))
            put_record(&file, payload.bytes);
    return file;
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    static char wav[] = "RIFF\x40\0\0\0WAVEfmt \x10\0\0\0\1\0\1\0\x40\x1F\0\0"
                        "\x80\x3E\0\0\2\0\x10\0LIST\x0E\0\0\0INFOINAM\2\0\0\0a"
                        "\0data\4\0\0\0abcd";
    const char *folder = getenv("MELWIRE_FUZZ_SEEDS");

    for (int choice = 0; folder && choice < 2 * (int)COUNT(SHAPES); choice++) {
        const mlw_model *model = model_by(choice);
        mlw_settings settings = shape_by(choice);
        mlw_settings call = call_by(choice | choice * 7 % 16 << 4);
        size_t samples = (size_t)settings.sample_rate_hz / (choice ? 10 : 1);
        float *audio = make_sound(&settings, 2 * samples);
        MemoryFile file = make_file(model, &settings, audio, 2 * samples, 99);
        MemoryFile text = {.data = (uint8_t *)wav, .size = sizeof wav - 1};

        write_seed(folder, read_file, choice * 21, file);
        write_seed(folder, parse_in_pieces, choice * 21, file);
        file = make_segment(model, &settings);
        write_seed(folder, read_file, choice * 21, file);
        write_seed(folder, parse_in_pieces, choice * 21, file);
        write_seed(folder, decode_payloads, choice,
                   encode_payloads(model, &settings, audio, samples));
        write_seed(folder, decode_packets, choice,
                   encode_packets(model, &call, audio, samples));
        write_seed(folder, encode_audio, choice * 21, text);
        write_seed(folder, read_wav, 0, text);
        text.size = 4;
        write_seed(folder, load_model, choice % 4, text);
        release_all();
    }
    return (void)count, (void)arguments, 0;
}
