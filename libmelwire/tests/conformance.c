/* conformance VECTOR RIGHT.wav: see vectors/README.md. */
#include "support.h"
#include "wav.h"

enum {
    MAX_VALUES = 1 << 19,
    MAX_RECORDS = 1024,
    LOST = 0xFFFF,
    TOLERANCE_DB = 60,
};

static float right[MAX_VALUES], found[MAX_VALUES];

static size_t decode_file(MemoryFile *file, mlw_stream *stream)
{
    mlw_reader *reader;
    mlw_header header;

    CHECK(!open_reader(file, &reader, &header));
    *stream = header.stream;
    return read_audio(reader, stream->channels, found,
                      MAX_VALUES / (size_t)stream->channels);
}

static size_t split_records(const MemoryFile *file, mlw_bytes *records)
{
    size_t count = 0;

    for (size_t at = 0; at < file->size; at += 2 + records[count++].size) {
        size_t size = file->data[at] | (size_t)file->data[at + 1] << 8;

        CHECK(count < MAX_RECORDS);
        records[count] = size == LOST ? (mlw_bytes){0}
                                      : (mlw_bytes){file->data + at + 2, size};
    }
    return count;
}

static size_t decode_packets(const MemoryFile *file, mlw_stream *stream)
{
    static mlw_bytes records[MAX_RECORDS + 1];
    size_t count = split_records(file, records), samples = 0;
    mlw_packet_decoder *decoder;

    CHECK(!mlw_parse_config(records[0], stream));

    const mlw_model *model = model_for(stream);
    size_t size = mlw_packet_decoder_size(model, records[0]);

    CHECK(!mlw_packet_decoder_setup(&decoder, model, records[0], MLW_MAX_PEAK,
                                    NULL, borrow(size), size));

    for (size_t at = 1; at < count; at++) {
        float *audio = found + samples * (size_t)stream->channels;
        size_t next = at;

        while (next < count && !records[next].data)
            next++;

        int outcome = next == at
                          ? mlw_packet_decode(decoder, records[at], audio)
                          : mlw_packet_conceal(decoder, records[next], audio);

        CHECK(outcome == MLW_DECODED ||
              (next != at && outcome == MLW_CONCEALED));
        samples += (size_t)(stream->packet_frames * stream->frame_samples);
    }
    return samples;
}

int main(int count, char **arguments)
{
    CHECK(count == 3);

    MemoryFile file = load_file(arguments[1]);
    mlw_stream stream;
    size_t samples = strstr(arguments[1], ".packets")
                         ? decode_packets(&file, &stream)
                         : decode_file(&file, &stream);
    FILE *source = fopen(arguments[2], "rb");
    size_t values = 0;
    WavReader wav = {0};

    CHECK(source && !wav_open(&wav, source));
    for (size_t read; (read = wav_read(&wav, right + values));)
        values += read * (size_t)wav.format.channels;

    printf("%.1f dB\n", snr_db(right, found, values));
    CHECK(stream.sample_rate_hz == wav.format.sample_rate_hz);
    CHECK(stream.channels == wav.format.channels);
    CHECK(samples * (size_t)stream.channels == values);
    CHECK(snr_db(right, found, values) >= TOLERANCE_DB);
    CHECK(file.damage_count == !!strstr(arguments[1], "/damaged.mlw"));
    wav_close(&wav);
    return EXIT_SUCCESS;
}
