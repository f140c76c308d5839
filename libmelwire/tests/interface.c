/* What melwire.h promises, as a caller in C sees it. */
#include <math.h>

#include "support.h"

enum {
    RATE_HZ = 8000,
    SAMPLES = 3 * RATE_HZ + 123,
    FRAME = RATE_HZ / 50,
};

static const mlw_settings MONO = {RATE_HZ, 1, .bitrate_kbps = 16};

static MemoryFile make_mono_file(void)
{
    return make_file(model_for(NULL), &MONO, make_sound(&MONO, SAMPLES),
                     SAMPLES, SAMPLES);
}

static float *decode_all(MemoryFile *file, size_t samples)
{
    mlw_reader *reader;
    mlw_header header;

    CHECK(!open_reader(file, &reader, &header));

    int channels = header.stream.channels;
    float *audio = borrow((samples + 1) * (size_t)channels * sizeof *audio);

    CHECK(read_audio(reader, channels, audio, samples + 1) == samples);
    return audio;
}

static void files_come_back_whole_with_each_model(void)
{
    static const char *const names[] = {"melwire-1", "melwire-2"};
    static const mlw_settings cases[] = {
        {RATE_HZ, 1, .bitrate_kbps = 24},
        {44100, 2, .bitrate_kbps = 96, .packet_ms = 60, .independent = true},
        {11025, 3, .hold_quality = true, .quality = 9},
    };

    for (size_t i = 0; i < COUNT(names) * COUNT(cases); i++) {
        const mlw_settings *settings = &cases[i / COUNT(names)];
        size_t samples = (size_t)settings->sample_rate_hz / 3 + 1;
        float *audio = make_sound(settings, samples);
        MemoryFile file = make_file(model_named(names[i % COUNT(names)]),
                                    settings, audio, samples, samples);

        CHECK(snr_db(audio, decode_all(&file, samples),
                     samples * (size_t)settings->channels) > 15);
        CHECK(!file.damage_count);
    }
}

static void a_file_does_not_depend_on_its_pieces(void)
{
    MemoryFile whole = make_mono_file();
    MemoryFile pieces = make_file(model_for(NULL), &MONO,
                                  make_sound(&MONO, SAMPLES), SAMPLES, 77);

    CHECK(whole.size == pieces.size);
    CHECK(!memcmp(whole.data, pieces.data, whole.size));

    pieces.stalls = true;
    pieces.most_read_bytes = 3;
    CHECK(!memcmp(decode_all(&whole, SAMPLES), decode_all(&pieces, SAMPLES),
                  SAMPLES * sizeof(float)));
}

static void a_seek_gives_the_samples_of_a_full_decode(void)
{
    static const uint64_t places[] = {20000, 0, SAMPLES - 9, 7839, 7840, 16100};
    MemoryFile file = make_mono_file();

    for (int is_damaged = 0; is_damaged < 2; is_damaged++) {
        file.data[file.size / 2] ^= (uint8_t)is_damaged;

        float *whole = decode_all(&file, SAMPLES), part[9];
        mlw_reader *reader;
        mlw_header header;
        uint64_t length;

        CHECK(file.damage_count == is_damaged);
        CHECK(!is_damaged || file.damage.samples == RATE_HZ);
        CHECK(!open_reader(&file, &reader, &header));

        for (size_t i = 0; i < COUNT(places); i++) {
            CHECK(!mlw_reader_seek(reader, places[i]));
            CHECK(!mlw_reader_length(reader, &length) && length == SAMPLES);
            CHECK(read_audio(reader, 1, part, COUNT(part)) == COUNT(part));
            CHECK(!memcmp(part, whole + places[i], sizeof part));
        }

        /* A refused seek leaves the position as it was. */
        CHECK(mlw_reader_seek(reader, SAMPLES + 1) == MLW_ERROR_POSITION);
        CHECK(read_audio(reader, 1, part, COUNT(part)) == COUNT(part));
        CHECK(!memcmp(part, whole + 16109, sizeof part));

        CHECK(!mlw_reader_seek(reader, SAMPLES));
        CHECK(!mlw_reader_read(reader, part, 1));
    }
}

static void asking_for_the_length_repeats_no_report(void)
{
    MemoryFile file = make_mono_file();
    mlw_reader *reader;
    mlw_header header;
    uint64_t length;
    float part[9];

    file.data[6] ^= 1; /* in the header */
    CHECK(!open_reader(&file, &reader, &header));
    CHECK(read_audio(reader, 1, part, COUNT(part)) && file.damage_count == 1);
    CHECK(!mlw_reader_length(reader, &length));
    CHECK(read_audio(reader, 1, part, COUNT(part)) && file.damage_count == 1);

    CHECK(!mlw_reader_seek(reader, 0));
    CHECK(read_audio(reader, 1, part, COUNT(part)) && file.damage_count == 2);
}

static void tags_come_back(void)
{
    MemoryFile file = make_file(model_for(NULL), &MONO, NULL, 0, 1);
    mlw_reader *reader;
    mlw_header header;
    mlw_tag tag;

    CHECK(!open_reader(&file, &reader, &header));

    size_t size = header.tags.size;
    char *text = borrow(size);

    CHECK(mlw_next_tag(&header.tags, &tag, text, size) == 1);
    CHECK(!strcmp(tag.name, "title") && !strcmp(tag.value, "\"A\"\n\xC3\xA9"));
    CHECK(mlw_next_tag(&header.tags, &tag, text, size) == 1);
    CHECK(!strcmp(tag.name, "b") && !*tag.value);
    CHECK(!mlw_next_tag(&header.tags, &tag, text, size));
}

static void wrong_settings_are_named(void)
{
    static const struct {
        mlw_settings settings;
        int status;
    } cases[] = {
        {{7999, .channels = 1}, MLW_ERROR_SAMPLE_RATE},
        {{RATE_HZ, .channels = 9}, MLW_ERROR_CHANNELS},
        {{RATE_HZ, 1, .packet_ms = 30}, MLW_ERROR_PACKET_LENGTH},
        {{RATE_HZ, 1, .bitrate_kbps = 1}, MLW_ERROR_BITRATE},
        {{RATE_HZ, 1, .bitrate_kbps = NAN}, MLW_ERROR_BITRATE},
        {{RATE_HZ, 1, .hold_quality = true, .quality = 11}, MLW_ERROR_QUALITY},
    };
    const mlw_model *model = model_for(NULL);
    size_t size = mlw_writer_size(model, &MONO);
    void *memory = borrow(size);
    mlw_writer *writer;

    for (size_t i = 0; i < COUNT(cases); i++) {
        CHECK(!mlw_writer_size(model, &cases[i].settings));
        CHECK(mlw_writer_setup(&writer, model, &cases[i].settings, NULL, memory,
                               size) == cases[i].status);
    }
    CHECK(mlw_writer_setup(&writer, model, &MONO, NULL, memory, size - 1) ==
          MLW_ERROR_MEMORY);
    CHECK(mlw_writer_setup(&writer, NULL, &MONO, NULL, memory, size) ==
          MLW_ERROR_ARGUMENT);

    for (int status = MLW_ERROR_WAIT; status < 0; status++)
        CHECK(strcmp(mlw_status_text(status), mlw_status_text(status + 1)));
}

static void a_damaged_model_is_refused(void)
{
    mlw_bytes flat = mlw_bundled_model(NULL);
    uint8_t *copy = memcpy(borrow(flat.size), flat.data, flat.size);
    size_t size = mlw_model_size(flat);
    mlw_model *model;

    CHECK(!mlw_model_size((mlw_bytes){copy, flat.size / 2}));
    copy[flat.size / 2] ^= 1;
    CHECK(mlw_model_setup(&model, (mlw_bytes){copy, flat.size}, borrow(size),
                          size) == MLW_ERROR_MODEL_DATA);
}

static bool refuse_to_run(void *calls, const mlw_network_run *run)
{
    *(int *)calls += run->network == MLW_NETWORK_ENCODER;
    return false;
}

static void a_failure_to_write_or_to_run_stands(void)
{
    const mlw_model *model = model_for(NULL);
    size_t size = mlw_writer_size(model, &MONO);
    float *audio = make_sound(&MONO, SAMPLES);
    int calls = 0;
    mlw_engine broken = {.run = refuse_to_run, .context = &calls};
    mlw_writer *writer;

    for (int is_engine = 0; is_engine < 2; is_engine++) {
        MemoryFile file = {.data = borrow(100), .capacity = 100};
        int status = is_engine ? MLW_ERROR_ENGINE : MLW_ERROR_IO;

        CHECK(!mlw_writer_setup(&writer, model, &MONO,
                                is_engine ? &broken : NULL, borrow(size),
                                size));
        CHECK(!mlw_writer_start(writer, append_bytes, &file, NULL, 0));
        CHECK(mlw_writer_push(writer, audio, SAMPLES) == status);
        CHECK(mlw_writer_finish(writer) == status);
    }
    CHECK(calls);
}

static void packets_carry_audio_one_frame_late(void)
{
    const mlw_model *model = model_for(NULL);
    mlw_settings settings = {RATE_HZ, 1, .bitrate_kbps = 24, .max_bytes = 70};
    size_t size = mlw_packet_encoder_size(model, &settings), taken = 0;
    float *audio = make_sound(&settings, RATE_HZ);
    float *decoded = borrow((RATE_HZ + FRAME) * sizeof *decoded), *at = decoded;
    mlw_packet_encoder *encoder;
    mlw_packet_decoder *decoder;
    mlw_bytes packet;

    CHECK(!mlw_packet_encoder_setup(&encoder, model, &settings, NULL,
                                    borrow(size), size));

    mlw_bytes config = mlw_packet_encoder_config(encoder);

    size = mlw_packet_decoder_size(model, config);
    CHECK(mlw_packet_decoder_setup(&decoder, model_named("melwire-1"), config,
                                   MLW_MAX_PEAK, NULL, borrow(size),
                                   size) == MLW_ERROR_WRONG_MODEL);
    CHECK(!mlw_packet_decoder_setup(&decoder, model, config, MLW_MAX_PEAK, NULL,
                                    borrow(size), size));

    for (; taken < RATE_HZ || mlw_packet_encoder_flush(encoder, &packet);
         at += FRAME) {
        if (taken < RATE_HZ)
            taken += (size_t)mlw_packet_encode(encoder, audio + taken,
                                               RATE_HZ - taken, &packet);
        CHECK(packet.size && packet.size <= 70);
        CHECK(mlw_packet_decode(decoder, packet, at) == MLW_DECODED);
    }

    CHECK(at == decoded + RATE_HZ + FRAME);
    CHECK(snr_db(audio, decoded + FRAME, RATE_HZ) > 12);
    CHECK(mlw_packet_conceal(decoder, (mlw_bytes){0}, decoded) ==
          MLW_CONCEALED);
}

int main(void)
{
    static void (*const tests[])(void) = {
        files_come_back_whole_with_each_model,
        a_file_does_not_depend_on_its_pieces,
        a_seek_gives_the_samples_of_a_full_decode,
        asking_for_the_length_repeats_no_report,
        tags_come_back,
        wrong_settings_are_named,
        a_damaged_model_is_refused,
        a_failure_to_write_or_to_run_stands,
        packets_carry_audio_one_frame_late,
    };

    for (size_t i = 0; i < COUNT(tests); i++) {
        tests[i]();
        release_all();
    }
    return EXIT_SUCCESS;
}
