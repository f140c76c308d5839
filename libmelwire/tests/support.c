#include "support.h"

#include <math.h>

enum {
    MAX_BORROWED = 256,
    MAX_FILE_BYTES = 1 << 20,
    DIRT = 0xFF, /* as a float, NaN */
    MOST_DIRTY_BYTES = 1 << 21,
};

static void *borrowed[MAX_BORROWED];
static size_t borrowed_count;

void fail_check(const char *file, int line, const char *condition)
{
    fprintf(stderr, "%s:%d: it is not true that %s\n", file, line, condition);
    abort();
}

void *borrow(size_t size)
{
    char *memory = malloc(size + sizeof(double));

    CHECK(memory && borrowed_count < MAX_BORROWED);
    borrowed[borrowed_count++] = memory;
    return memset(memory + sizeof(double), DIRT,
                  size < MOST_DIRTY_BYTES ? size : MOST_DIRTY_BYTES);
}

void release_all(void)
{
    while (borrowed_count)
        free(borrowed[--borrowed_count]);
}

static const mlw_model *model_of(mlw_bytes flat)
{
    static struct {
        const uint8_t *flat;
        void *memory;
        mlw_model *model;
    } known[4], *at;

    for (at = known; at->flat && at->flat != flat.data;)
        at++;

    if (flat.data && !at->flat) {
        size_t size = mlw_model_size(flat);

        at->flat = flat.data;
        at->memory = malloc(size);
        CHECK(!mlw_model_setup(&at->model, flat, at->memory, size));
    }
    return at->model;
}

const mlw_model *model_for(const mlw_stream *stream)
{
    return model_of(mlw_bundled_model(stream));
}

const mlw_model *model_named(const char *name)
{
    return model_of(mlw_bundled_model_named(name));
}

static MemoryFile empty_file(void)
{
    return (MemoryFile){.data = borrow(MAX_FILE_BYTES),
                        .capacity = MAX_FILE_BYTES};
}

MemoryFile load_file(const char *path)
{
    MemoryFile file = empty_file();
    FILE *source = fopen(path, "rb");

    CHECK(source);
    file.size = fread(file.data, 1, file.capacity, source);
    CHECK(feof(source) && !fclose(source));
    return file;
}

bool append_bytes(void *context, const void *bytes, size_t size)
{
    MemoryFile *file = context;

    if (size > file->capacity - file->size)
        return false;

    memcpy(file->data + file->size, bytes, size);
    file->size += size;
    return true;
}

static ptrdiff_t read_bytes(void *context, uint64_t offset, void *bytes,
                            size_t size)
{
    MemoryFile *file = context;

    if (file->stalls && (file->has_stalled = !file->has_stalled))
        return MLW_ERROR_WAIT;
    if (offset >= file->size)
        return 0;

    if (size > file->size - offset)
        size = (size_t)(file->size - offset);
    if (file->most_read_bytes && size > file->most_read_bytes)
        size = file->most_read_bytes;
    memcpy(bytes, file->data + offset, size);
    return (ptrdiff_t)size;
}

static void note_damage(void *context, const mlw_damage *damage)
{
    MemoryFile *file = context;

    CHECK(strlen(damage->reason));
    file->damage = *damage;
    file->damage_count++;
}

int open_reader(MemoryFile *file, mlw_reader **reader, mlw_header *header)
{
    mlw_source source = {read_bytes, note_damage, file};
    size_t size = mlw_reader_size();
    int status;

    CHECK(!mlw_reader_setup(reader, &source, borrow(size), size));
    while ((status = mlw_reader_header(*reader, header)) == MLW_ERROR_WAIT)
        continue;
    if (status)
        return status;

    const mlw_model *model = model_for(&header->stream);

    size = mlw_reader_decoder_size(*reader, model);
    return mlw_reader_decoder_setup(*reader, model, MLW_MAX_PEAK, NULL,
                                    borrow(size), size);
}

size_t read_audio(mlw_reader *reader, int channels, float *audio,
                  size_t samples)
{
    size_t done = 0;

    while (done < samples) {
        int count = mlw_reader_read(reader, audio + done * (size_t)channels,
                                    (int)(samples - done));

        if (count > 0)
            done += (size_t)count;
        else if (count != MLW_ERROR_WAIT)
            break;
    }
    return done;
}

float *make_sound(const mlw_settings *settings, size_t samples)
{
    size_t channels = (size_t)settings->channels;
    float *audio = borrow(samples * channels * sizeof *audio);
    uint32_t noise = 1;

    for (size_t i = 0; i < samples; i++) {
        double time_s = (double)i / settings->sample_rate_hz;
        double phase = 900 * time_s + 20 * sin(5 * time_s);
        double buzz = sin(phase) + sin(2 * phase) / 2 + sin(5 * phase) / 4;

        for (size_t channel = 0; channel < channels; channel++) {
            noise = noise * 1664525 + 1013904223;
            audio[i * channels + channel] =
                (float)(buzz * (0.15 + 0.1 * sin(9 * time_s + channel)) +
                        (int32_t)noise * 1e-12);
        }
    }
    return audio;
}

MemoryFile make_file(const mlw_model *model, const mlw_settings *settings,
                     const float *audio, size_t samples, size_t piece_samples)
{
    static const mlw_tag tags[] = {{"title", "\"A\"\n\xC3\xA9"}, {"b", ""}};
    MemoryFile file = empty_file();
    size_t size = mlw_writer_size(model, settings);
    mlw_writer *writer;

    CHECK(
        !mlw_writer_setup(&writer, model, settings, NULL, borrow(size), size));
    CHECK(!mlw_writer_start(writer, append_bytes, &file, tags, COUNT(tags)));
    for (size_t at = 0; at < samples; at += piece_samples)
        CHECK(!mlw_writer_push(writer, audio + at * (size_t)settings->channels,
                               samples - at < piece_samples ? samples - at
                                                            : piece_samples));
    CHECK(!mlw_writer_finish(writer));
    return file;
}

double snr_db(const float *right, const float *found, size_t count)
{
    double signal = 0, noise = 1e-30;

    for (size_t i = 0; i < count; i++) {
        signal += (double)right[i] * right[i];
        noise += (double)(right[i] - found[i]) * (right[i] - found[i]);
    }
    return 10 * log10(signal / noise);
}
