/* A .mlw file as an unbroken run of audio.
 *
 * The reader decodes or conceals every packet in turn, and gives the part of it
 * that lies at or after its position. So a pre-roll, a trim and a seek are all
 * the same thing: audio that is decoded, and not given.
 *
 * To seek, it scans the intervals without decoding, from a known one up to the
 * wanted packet. Decoding then starts at a sync point that is far enough before
 * that packet's own for the transform and the concealment to be as in a full
 * decode. */
#include "decoder.h"
#include "input.h"
#include "seek_index.h"

enum {
    MAX_SEEK_POINTS = 2048,
    RECENT_POINTS = HISTORY_FRAMES + 1,
    SUSPECT_PEAK = 2, /* times the loudest that a checksum has vouched for */
};

#define FAR_SAMPLE (UINT64_MAX / 4) /* past the end of any file */

struct mlw_reader {
    Input input;
    ParserState beginning; /* after the header */
    Section section;

    SeekIndex index;
    SeekPoint points[MAX_SEEK_POINTS];

    /* A scan that is under way. */
    bool is_scanning;
    uint64_t scan_goal;
    SeekPoint recent[RECENT_POINTS];
    int recent_count;

    mlw_decoder *decoder;
    mlw_workspace workspace;
    bool is_placed;  /* decoding can go on to the position */
    bool is_started; /* the decoder has an index */
    int next_payload;
    uint64_t position, clipped_samples;

    /* Offsets in the file. Finding the position again, after a scan, passes
     * damage that has been reported already. */
    uint64_t reported_to, repeats_to;

    /* In a last interval that has no checksum, packets that look damaged. */
    uint64_t suspect_from, suspect_to;
    int suspect_tail_samples;
    float trusted_peak;

    /* The last packet's audio, and its samples on the stream's timeline. */
    float *audio;
    uint64_t audio_from, audio_to;
};

static const mlw_stream *stream_of(const mlw_reader *reader)
{
    return &reader->input.parser.header.header.stream;
}

/* Where position 0 is on the stream's timeline. */
static uint64_t origin_of(const mlw_reader *reader)
{
    return sample_at(stream_of(reader), reader->index.first_index, 0) +
           reader->input.parser.header.skip_samples;
}

static uint64_t position_of(const mlw_reader *reader, uint64_t sample)
{
    uint64_t kept = reader->input.parser.header.kept_samples;
    uint64_t origin = origin_of(reader);

    return sample < origin          ? 0
           : sample - origin < kept ? sample - origin
                                    : kept;
}

static uint64_t packet_at(const mlw_reader *reader, uint64_t position)
{
    const mlw_stream *stream = stream_of(reader);

    return (origin_of(reader) + position + (unsigned)stream->frame_samples) /
           (unsigned)packet_samples(stream);
}

size_t mlw_reader_size(void)
{
    Arena arena = {0};
    Input measured;

    TAKE(&arena, mlw_reader, 1);
    mlw_input_lay_out(&measured, &arena);
    return arena_size(&arena);
}

int mlw_reader_setup(mlw_reader **result, const mlw_source *source,
                     void *memory, size_t size)
{
    if (!result || !source || !source->read)
        return MLW_ERROR_ARGUMENT;
    if (!memory || size < mlw_reader_size())
        return MLW_ERROR_MEMORY;

    Arena arena = arena_in(memory);
    mlw_reader *reader = *result = TAKE(&arena, mlw_reader, 1);

    memset(reader, 0, sizeof *reader);
    mlw_input_lay_out(&reader->input, &arena);
    reader->input.source = *source;
    reader->index = (SeekIndex){reader->points, .capacity = MAX_SEEK_POINTS};
    reader->is_placed = true;
    reader->trusted_peak = 1;
    return MLW_OK;
}

int mlw_reader_header(mlw_reader *reader, mlw_header *header)
{
    if (!reader || !header)
        return MLW_ERROR_ARGUMENT;

    if (!reader->input.parser.has_stream) {
        int status = mlw_input_header(&reader->input);

        if (status)
            return status;
        reader->beginning = reader->input.parser.state;
    }
    *header = reader->input.parser.header.header;
    return MLW_OK;
}

static int check_model(const mlw_reader *reader, const mlw_model *model)
{
    return reader && reader->input.parser.has_stream
               ? mlw_check_model(model, stream_of(reader))
               : MLW_ERROR_ARGUMENT;
}

static void lay_out_decoding(const mlw_model *model, const mlw_stream *stream,
                             mlw_decoder *decoder, mlw_workspace *workspace,
                             float **audio, Arena *arena)
{
    mlw_decoder_lay_out(decoder, model, stream, arena);
    workspace->size = mlw_decoder_workspace_size(model, stream);
    workspace->memory = TAKE(arena, char, workspace->size);
    *audio = TAKE(arena, float, packet_samples(stream) * stream->channels);
}

size_t mlw_reader_decoder_size(const mlw_reader *reader, const mlw_model *model)
{
    Arena arena = {0};
    mlw_decoder decoder;
    mlw_workspace workspace;
    float *audio;

    if (check_model(reader, model))
        return 0;

    TAKE(&arena, mlw_decoder, 1);
    lay_out_decoding(model, stream_of(reader), &decoder, &workspace, &audio,
                     &arena);
    return arena_size(&arena);
}

int mlw_reader_decoder_setup(mlw_reader *reader, const mlw_model *model,
                             float max_peak, const mlw_engine *engine,
                             void *memory, size_t size)
{
    int status = check_model(reader, model);

    if (status || reader->decoder || !(max_peak > 0))
        return status ? status : MLW_ERROR_ARGUMENT;
    if (!memory || size < mlw_reader_decoder_size(reader, model))
        return MLW_ERROR_MEMORY;

    Arena arena = arena_in(memory);

    reader->decoder = TAKE(&arena, mlw_decoder, 1);
    lay_out_decoding(model, stream_of(reader), reader->decoder,
                     &reader->workspace, &reader->audio, &arena);
    mlw_decoder_init(reader->decoder, max_peak, engine);
    return MLW_OK;
}

/* Parse the next section, and learn what it says of the whole file. */
static int next_section(mlw_reader *reader)
{
    int status = mlw_input_section(&reader->input, &reader->section);

    reader->next_payload = 0;
    if (!status)
        mlw_index_section(&reader->index, stream_of(reader), &reader->section);
    return status;
}

/* NULL stands for the beginning. */
static void resume_at(mlw_reader *reader, const SeekPoint *point)
{
    mlw_parser_resume(&reader->input.parser,
                      point ? state_at_interval(point->offset, point->index)
                            : reader->beginning);
    memset(&reader->section, 0, sizeof reader->section);
    reader->next_payload = 0;
    reader->is_started = false;
    reader->audio_from = reader->audio_to = 0;
}

static void remember_point(mlw_reader *reader)
{
    if (reader->recent_count == RECENT_POINTS)
        memmove(reader->recent, reader->recent + 1,
                --reader->recent_count * sizeof(SeekPoint));
    reader->recent[reader->recent_count++] =
        (SeekPoint){reader->section.offset, reader->section.interval.index};
}

/* Scan up to a position, or to the end if that comes first, and leave the
 * parser where decoding must start for it. */
static int scan(mlw_reader *reader, uint64_t position)
{
    const Section *section = &reader->section;
    const mlw_stream *stream = stream_of(reader);

    if (!reader->is_scanning || reader->scan_goal != position) {
        int known = reader->index.knows_start ? reader->index.count : 0;

        resume_at(reader, mlw_point_before(stream, reader->points, known,
                                           packet_at(reader, position)));
        reader->is_scanning = true;
        reader->is_placed = false;
        reader->scan_goal = position;
        reader->recent_count = 0;
    }

    while (!section->is_final) {
        int status = next_section(reader);

        if (status)
            return status;
        if (!section->interval.count || !section->verified)
            continue;
        if (reader->index.knows_start &&
            section->interval.index > packet_at(reader, position))
            break;
        remember_point(reader);
    }

    reader->is_scanning = false;
    resume_at(reader, mlw_point_before(stream, reader->recent,
                                       reader->recent_count, UINT64_MAX));
    return MLW_OK;
}

int mlw_reader_length(mlw_reader *reader, uint64_t *samples)
{
    if (!reader || !samples || !reader->input.parser.has_stream)
        return MLW_ERROR_ARGUMENT;

    int status = reader->index.knows_end ? MLW_OK : scan(reader, FAR_SAMPLE);

    if (!status)
        *samples = position_of(reader, reader->index.end_sample);
    return status;
}

static int move_to(mlw_reader *reader, uint64_t sample)
{
    int status =
        sample < FAR_SAMPLE ? scan(reader, sample) : MLW_ERROR_POSITION;

    if (status || sample > position_of(reader, reader->index.end_sample))
        return status ? status : MLW_ERROR_POSITION;

    reader->position = sample;
    reader->is_placed = true;
    reader->repeats_to = reader->reported_to;
    return MLW_OK;
}

int mlw_reader_seek(mlw_reader *reader, uint64_t sample)
{
    if (!reader || !reader->input.parser.has_stream)
        return MLW_ERROR_ARGUMENT;

    int status = move_to(reader, sample);

    if (!status)
        reader->reported_to = reader->repeats_to = 0;
    return status;
}

/* Report damage that took these packets, unless a seek has passed over it. */
static void report(mlw_reader *reader, mlw_damage damage, uint64_t from,
                   uint64_t to, int tail_samples)
{
    const mlw_source *source = &reader->input.source;
    const mlw_stream *stream = stream_of(reader);

    damage.first_sample = reader->position;
    if (from < to) {
        uint64_t end = end_before(stream, to, tail_samples);

        if (reader->position && end + (unsigned)stream->frame_samples <=
                                    origin_of(reader) + reader->position)
            return;
        damage.first_sample = position_of(reader, sample_at(stream, from, 0));
        damage.samples = position_of(reader, end) - damage.first_sample;
    }

    if (!damage.reason || (damage.offset < reader->repeats_to &&
                           damage.first_sample <= reader->position))
        return;

    reader->reported_to = damage.offset + 1;
    if (source->report)
        source->report(source->context, &damage);
}

/* Count the interval's packets as lost, from this one on. */
static void distrust_from(mlw_reader *reader, int at)
{
    Section *section = &reader->section;
    BodyPart *interval = &section->interval;

    if (section->lost_from == section->lost_to) {
        section->lost_to = interval->index + (unsigned)interval->count;
        section->lost_tail_samples = (int)interval->tail_samples;
    }
    reader->suspect_from = section->lost_from = interval->index + (unsigned)at;
    reader->suspect_to = section->lost_to;
    reader->suspect_tail_samples = section->lost_tail_samples;
    interval->count = at;
    interval->tail_samples = 0;
}

/* Parse an interval that has no checksum, before any of it is heard. */
static void inspect_interval(mlw_reader *reader)
{
    for (int at = 0; at < reader->section.interval.count; at++) {
        mlw_payload payload = payload_in(&reader->section.interval, at);

        if (!mlw_looks_intact(reader->decoder, reader->workspace, &payload))
            distrust_from(reader, at);
    }
}

static int begin_section(mlw_reader *reader)
{
    const Section *section = &reader->section;
    int status = next_section(reader);
    bool has_lost = section->lost_from < section->lost_to;

    if (status)
        return status;

    report(reader, section->damage, section->lost_from, section->lost_to,
           section->lost_tail_samples);
    report(reader, section->ending, reader->suspect_from, reader->suspect_to,
           reader->suspect_tail_samples);

    if (!reader->is_started && (has_lost || section->interval.count)) {
        mlw_decoder_jump(reader->decoder, has_lost ? section->lost_from
                                                   : section->interval.index);
        reader->is_started = true;
    }
    if (!section->verified)
        inspect_interval(reader);
    return MLW_OK;
}

static void hold_audio(mlw_reader *reader, const mlw_output *output)
{
    reader->audio_from =
        sample_at(stream_of(reader), reader->decoder->next_index - 1, 0);
    reader->audio_to = reader->audio_from + (unsigned)output->sample_count;
    if (reader->index.knows_start &&
        reader->audio_to > origin_of(reader) + reader->position)
        reader->clipped_samples += (unsigned)output->clipped_samples;
}

/* Conceal the next packet of a gap, or pass over silence that is not given. */
static int fill_gap(mlw_reader *reader, uint64_t gap_end)
{
    mlw_decoder *decoder = reader->decoder;
    mlw_output output = {.audio = reader->audio};
    uint64_t wanted = reader->index.knows_start
                          ? packet_at(reader, reader->position)
                          : gap_end;
    bool is_last = decoder->next_index + 1 == reader->section.lost_to;

    if (decoder->lost_frames >= SILENT_FRAMES && decoder->next_index < wanted) {
        decoder->next_index = wanted < gap_end ? wanted : gap_end;
        return MLW_OK;
    }

    int status =
        mlw_conceal(decoder, reader->workspace,
                    is_last ? reader->section.lost_tail_samples : 0, &output);

    if (!status)
        hold_audio(reader, &output);
    return status;
}

static int decode_payload(mlw_reader *reader)
{
    const Section *section = &reader->section;
    const BodyPart *interval = &section->interval;
    bool is_independent = stream_of(reader)->independent;
    int at = reader->next_payload++;
    mlw_output output = {.audio = reader->audio};
    mlw_payload payload = payload_in(&reader->section.interval, at);
    int status =
        mlw_decode(reader->decoder, reader->workspace, &payload, &output);

    if (status == MLW_ERROR_PAYLOAD) {
        mlw_damage damage = {section->offset, section->size,
                             .reason = mlw_status_text(status)};

        if (is_independent)
            report(reader, damage, payload.index, payload.index + 1,
                   payload.tail_samples);
        else
            report(reader, damage, payload.index,
                   interval->index + (unsigned)interval->count,
                   (int)interval->tail_samples);
        status = mlw_conceal(reader->decoder, reader->workspace,
                             payload.tail_samples, &output);
    }

    if (status)
        return status;

    if (section->verified) {
        reader->trusted_peak = fmaxf(reader->trusted_peak, output.peak);
    } else if (output.peak > SUSPECT_PEAK * reader->trusted_peak) {
        /* Concealment would now carry that noise on, so silence stands in. */
        distrust_from(reader, at);
        reader->decoder->lost_frames = SILENT_FRAMES;
        reader->decoder->next_index = payload.index;
        return MLW_OK;
    }
    hold_audio(reader, &output);
    return MLW_OK;
}

/* Take one step along the file. Return MLW_ERROR_ENDED if there is none. */
static int advance(mlw_reader *reader)
{
    const Section *section = &reader->section;
    bool has_payload = reader->next_payload < section->interval.count;
    uint64_t gap_end = has_payload ? section->interval.index : section->lost_to;

    if (reader->is_started && reader->decoder->next_index < gap_end)
        return fill_gap(reader, gap_end);
    if (has_payload)
        return decode_payload(reader);
    return section->is_final ? MLW_ERROR_ENDED : begin_section(reader);
}

/* Read on from a trim's end, since another file may have been joined on. */
static int check_rest(mlw_reader *reader)
{
    int status = MLW_OK;

    while (!status && !reader->section.is_final)
        if (!(status = next_section(reader)))
            report(reader, reader->section.damage, 0, 0, 0);
    return status;
}

int mlw_reader_read(mlw_reader *reader, float *audio, int samples)
{
    if (!reader || !reader->decoder || !audio || samples <= 0)
        return MLW_ERROR_ARGUMENT;

    int status = reader->is_placed ? reader->decoder->failure
                                   : move_to(reader, reader->position);
    size_t channels = (size_t)stream_of(reader)->channels;

    while (!status &&
           reader->position < reader->input.parser.header.kept_samples) {
        uint64_t end = reader->index.knows_start
                           ? position_of(reader, reader->audio_to)
                           : 0;

        if (end > reader->position) {
            size_t first = (size_t)(origin_of(reader) + reader->position -
                                    reader->audio_from);

            if (end - reader->position < (unsigned)samples)
                samples = (int)(end - reader->position);

            memcpy(audio, reader->audio + first * channels,
                   samples * channels * sizeof *audio);
            reader->position += (unsigned)samples;
            return samples;
        }
        status = advance(reader);
    }
    return status == MLW_ERROR_ENDED ? 0 : status ? status : check_rest(reader);
}

uint64_t mlw_reader_clipped_samples(const mlw_reader *reader)
{
    return reader ? reader->clipped_samples : 0;
}
