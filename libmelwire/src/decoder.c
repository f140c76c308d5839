/* From payloads to audio, frames and latents.
 *
 * A payload is parsed in integers. The float decoder then gives its controls,
 * with which the bins are restored and synthesised. A packet that is missing or
 * cannot be parsed is concealed, and so are those after it up to the next sync
 * point, so that all other audio keeps its place. */
#include "decoder.h"
#include "dequantise.h"
#include "encoder.h"

/* Of bytes between a payload's end and its reading's. */
enum {
    SUSPECT_MISFIT = 3,
    IMPOSSIBLE_MISFIT = 6,
};

static void lay_out_work(DecoderWork *work, const mlw_model *model,
                         const mlw_stream *stream, Arena *arena)
{
    int channels = stream->channels;
    int frames = stream->packet_frames;

    mlw_coder_lay_out(&work->coder, model, channels, bins_of(stream), frames,
                      arena);
    mlw_network_lay_out(&work->network, &model->decoder, frames, channels,
                        arena);
    mlw_synthesis_lay_out(&work->synthesis, stream->frame_samples, channels,
                          frames, arena);
    work->records = TAKE(arena, int16_t, packet_rows(stream) * RECORD);
    work->stripped = TAKE(arena, uint8_t, max_payload_bytes(stream));
    work->synthesis.records = work->records;
    work->synthesis.controls = NULL;
}

size_t mlw_decoder_workspace_size(const mlw_model *model,
                                  const mlw_stream *stream)
{
    DecoderWork work;
    Arena arena = {0};

    lay_out_work(&work, model, stream, &arena);
    return arena_size(&arena);
}

size_t mlw_workspace_size(const mlw_model *model, const mlw_stream *stream)
{
    EncoderWork work;
    Arena arena = {0};

    if (mlw_check_model(model, stream))
        return 0;

    size_t for_decoding = mlw_decoder_workspace_size(model, stream);

    mlw_encoder_work_lay_out(&work, model, stream, &arena);
    return arena_size(&arena) > for_decoding ? arena_size(&arena)
                                             : for_decoding;
}

void mlw_decoder_lay_out(mlw_decoder *decoder, const mlw_model *model,
                         const mlw_stream *stream, Arena *arena)
{
    int channels = stream->channels;

    *decoder = (mlw_decoder){.model = model, .stream = *stream};

    mlw_coder_state_lay_out(&decoder->coder_state, model, channels, arena);
    mlw_synthesiser_lay_out(&decoder->synthesiser, model, stream->frame_samples,
                            channels, arena);
    decoder->past =
        TAKE(arena, float, mlw_past_values(&model->decoder, channels));
    decoder->plc.channels = TAKE(arena, PlcChannel, channels);
    decoder->last_records = TAKE(arena, int16_t, channels * RECORD);
    decoder->last_frames = TAKE(arena, float, channels *FINE);
    mlw_coder_state_lay_out(&decoder->strip_state, model, channels, arena);
}

void mlw_decoder_jump(mlw_decoder *decoder, uint64_t index)
{
    decoder->next_index = index;
    decoder->parsing = decoder->plc.has_sound = false;
    decoder->lost_frames = SILENT_FRAMES;
    mlw_synthesiser_reset(&decoder->synthesiser);
}

void mlw_decoder_init(mlw_decoder *decoder, float max_peak,
                      const mlw_engine *engine)
{
    if (engine)
        decoder->engine = *engine;
    decoder->workspace_size =
        mlw_decoder_workspace_size(decoder->model, &decoder->stream);
    decoder->max_peak = max_peak;

    memset(decoder->last_records, 0,
           decoder->stream.channels * RECORD * sizeof(int16_t));
    for (int i = 0; i < decoder->stream.channels * FINE; i++)
        decoder->last_frames[i] = SILENCE_DB;

    mlw_coder_state_reset(&decoder->strip_state, decoder->model,
                          decoder->stream.channels);
    mlw_transform_init(&decoder->synthesiser.transform);
    mlw_decoder_jump(decoder, 0);
}

size_t mlw_decoder_size(const mlw_model *model, const mlw_stream *stream)
{
    mlw_decoder measured;
    Arena arena = {0};

    if (mlw_check_model(model, stream))
        return 0;

    TAKE(&arena, mlw_decoder, 1);
    mlw_decoder_lay_out(&measured, model, stream, &arena);
    return arena_size(&arena);
}

int mlw_decoder_setup(mlw_decoder **decoder, const mlw_model *model,
                      const mlw_stream *stream, float max_peak,
                      const mlw_engine *engine, void *memory, size_t size)
{
    int status = decoder && max_peak > 0 ? mlw_check_model(model, stream)
                                         : MLW_ERROR_ARGUMENT;

    if (status)
        return status;
    if (!memory || size < mlw_decoder_size(model, stream))
        return MLW_ERROR_MEMORY;

    Arena arena = arena_in(memory);

    *decoder = TAKE(&arena, mlw_decoder, 1);
    mlw_decoder_lay_out(*decoder, model, stream, &arena);
    mlw_decoder_init(*decoder, max_peak, engine);
    return MLW_OK;
}

/* Check a call, and lay out its work. */
static int begin_call(const mlw_decoder *decoder, mlw_workspace workspace,
                      DecoderWork *work, mlw_output *output)
{
    if (!decoder || !output)
        return MLW_ERROR_ARGUMENT;
    if (!workspace.memory || workspace.size < decoder->workspace_size)
        return MLW_ERROR_MEMORY;

    Arena arena = arena_in(workspace.memory);

    *output = (mlw_output){.audio = output->audio,
                           .frames = output->frames,
                           .latents = output->latents};
    lay_out_work(work, decoder->model, &decoder->stream, &arena);
    return decoder->failure;
}

static void begin_packet(mlw_decoder *decoder, DecoderWork *work, bool sync,
                         int frames)
{
    if (sync) {
        mlw_coder_state_reset(&decoder->coder_state, decoder->model,
                              decoder->stream.channels);
        memset(decoder->past, 0, work->network.run.past_values * sizeof(float));
    }
    mlw_coder_begin(&work->coder, &decoder->coder_state, frames);
}

static bool is_valid_tail(const mlw_decoder *decoder, int tail_samples)
{
    return tail_samples >= 0 &&
           tail_samples <= packet_samples(&decoder->stream);
}

static ParsedPayload parse(mlw_decoder *decoder, DecoderWork *work,
                           const mlw_payload *payload, bool want_detail)
{
    ParsedPayload parsed = {.failed = true};

    if (is_valid_tail(decoder, payload->tail_samples) &&
        (payload->bytes.data || !payload->bytes.size)) {
        begin_packet(decoder, work, payload->sync,
                     frames_in(&decoder->stream, payload->tail_samples));
        parsed = mlw_read_payload(&work->coder, payload->bytes, want_detail,
                                  work->records);
        parsed.failed |= parsed.misfit_bytes >= IMPOSSIBLE_MISFIT;
        mlw_coder_commit(&work->coder, &decoder->coder_state);
    }
    decoder->parsing = !parsed.failed;
    return parsed;
}

/* Run the float decoder, but for some of its columns. */
static int find_controls(mlw_decoder *decoder, DecoderWork *work,
                         int unused_from, int unused_to)
{
    mlw_network_run *run = &work->network.run;

    run->network = MLW_NETWORK_DECODER;
    run->frames = work->coder.frames;
    run->unused_from = unused_from;
    run->unused_to = unused_to;
    run->past = decoder->past;

    mlw_write_decoder_inputs(&work->coder, work->network.inputs);
    if (mlw_run_network(&decoder->engine, &decoder->model->decoder,
                        &work->network))
        memcpy(decoder->past, run->next_past, run->past_values * sizeof(float));
    else
        decoder->failure = MLW_ERROR_ENGINE;
    return decoder->failure;
}

/* Give what a parsed packet has without synthesis. */
static int give_base(mlw_decoder *decoder, DecoderWork *work, bool has_detail,
                     mlw_output *output)
{
    const Coder *coder = &work->coder;
    int rows = rows_of(coder);
    int frame_values = coder->channels * FINE;

    output->frame_count = coder->frames;
    if (output->latents)
        memcpy(output->latents, work->records, rows * RECORD * sizeof(int16_t));

    /* Audio needs the frames' columns only if it has no detail. */
    if (output->audio)
        find_controls(decoder, work, 0,
                      has_detail && !output->frames ? D_NOISE : 0);
    else if (output->frames)
        find_controls(decoder, work, D_NOISE, D_FRAME_COMB);

    if (output->frames && !decoder->failure) {
        mlw_write_frames(coder, work->records, work->network.run.outputs,
                         output->frames);
        memcpy(decoder->last_frames,
               output->frames + (coder->frames - 1) * frame_values,
               frame_values * sizeof(float));
    }
    return decoder->failure;
}

/* Cut the synthesised blocks to the packet's audio, and hold it to `limit`. */
VECTORISED static void finish_audio(const mlw_decoder *decoder,
                                    int tail_samples, float limit,
                                    mlw_output *output)
{
    const mlw_stream *stream = &decoder->stream;
    int end = tail_samples ? tail_samples : packet_samples(stream);
    int start = decoder->next_index ? 0 : smaller(stream->frame_samples, end);
    int count = (end - start) * stream->channels;
    float *audio = output->audio;

    if (start)
        memmove(audio, audio + start * stream->channels, count * sizeof *audio);
    output->sample_count = end - start;
    output->peak = peak_of(audio, count);
    if (output->peak <= limit)
        return;

    for (int i = 0; i < count; i++) {
        output->clipped_samples += !(fabsf(audio[i]) <= limit);
        audio[i] = isnan(audio[i]) ? 0 : bound(audio[i], -limit, limit);
    }
    output->peak = limit;
}

static void note_peak(mlw_decoder *decoder, float peak)
{
    if (decoder->lost_frames)
        memset(decoder->peaks, 0, sizeof decoder->peaks);

    memmove(decoder->peaks + 1, decoder->peaks,
            sizeof decoder->peaks - sizeof peak);
    decoder->peaks[0] = peak;
}

static int decode(mlw_decoder *decoder, DecoderWork *work,
                  const mlw_payload *payload, mlw_output *output)
{
    const mlw_stream *stream = &decoder->stream;
    ParsedPayload parsed = parse(decoder, work, payload, output->audio);
    int status = parsed.failed
                     ? MLW_ERROR_PAYLOAD
                     : give_base(decoder, work, parsed.has_detail, output);

    if (status)
        return status;

    if (output->audio) {
        int last_row = rows_of(&work->coder) - stream->channels;
        float *controls = work->network.run.outputs;
        uint64_t first_frame = payload->index * (unsigned)stream->packet_frames;

        mlw_dequantise(&work->coder, work->records, controls, parsed.has_detail,
                       first_frame, work->synthesis.bins);
        mlw_plc_follow(&decoder->plc, &work->coder, work->records,
                       work->synthesis.bins);
        memcpy(decoder->last_records, work->records + last_row * RECORD,
               stream->channels * RECORD * sizeof(int16_t));

        work->synthesis.controls = controls;
        mlw_synthesise(&decoder->synthesiser, work->coder.frames,
                       &work->synthesis, output->audio);
        finish_audio(decoder, payload->tail_samples, decoder->max_peak, output);
        note_peak(decoder, output->peak);
    }

    output->base_bytes = parsed.base_bytes;
    output->suspect = parsed.misfit_bytes >= SUSPECT_MISFIT;
    decoder->lost_frames = 0;
    decoder->next_index++;
    return MLW_OK;
}

int mlw_decode(mlw_decoder *decoder, mlw_workspace workspace,
               const mlw_payload *payload, mlw_output *output)
{
    DecoderWork work;
    int status = payload ? begin_call(decoder, workspace, &work, output)
                         : MLW_ERROR_ARGUMENT;

    if (status)
        return status;
    if (payload->index != decoder->next_index)
        mlw_decoder_jump(decoder, payload->index);

    if (payload->sync || decoder->parsing)
        return decode(decoder, &work, payload, output);
    if (!is_valid_tail(decoder, payload->tail_samples))
        return MLW_ERROR_PAYLOAD;
    return mlw_conceal(decoder, workspace, payload->tail_samples, output);
}

bool mlw_looks_intact(mlw_decoder *decoder, mlw_workspace workspace,
                      const mlw_payload *payload)
{
    DecoderWork work;

    if (begin_call(decoder, workspace, &work, &(mlw_output){0}))
        return false;

    ParsedPayload parsed = parse(decoder, &work, payload, true);

    return !parsed.failed && parsed.misfit_bytes < SUSPECT_MISFIT;
}

int mlw_decode_following(mlw_decoder *decoder, mlw_workspace workspace,
                         mlw_bytes context, mlw_bytes payload,
                         mlw_output *output)
{
    DecoderWork work;
    int status = begin_call(decoder, workspace, &work, output);

    if (status)
        return status;
    if (parse(decoder, &work, &(mlw_payload){.bytes = context, .sync = true},
              true)
            .failed)
        return MLW_ERROR_PAYLOAD;
    if (find_controls(decoder, &work, 0, decoder->model->sizes.decoder_outputs))
        return decoder->failure;

    return decode(
        decoder, &work,
        &(mlw_payload){.bytes = payload, .index = decoder->next_index}, output);
}

static void conceal_frames(const mlw_decoder *decoder, int frames, float *out)
{
    for (int frame = 0; frame < frames; frame++) {
        float fade_db =
            20 * log10f(mlw_plc_fade(decoder->lost_frames + frame) + 1e-20f);

        for (int i = 0; i < decoder->stream.channels * FINE; i++)
            *out++ = fmaxf(decoder->last_frames[i] + fade_db, SILENCE_DB);
    }
}

static void conceal_audio(mlw_decoder *decoder, DecoderWork *work, int frames,
                          float *audio)
{
    const mlw_stream *stream = &decoder->stream;
    uint64_t first_frame =
        decoder->next_index * (unsigned)stream->packet_frames;

    if (decoder->lost_frames >= SILENT_FRAMES) {
        memset(audio, 0,
               (size_t)frames * stream->frame_samples * stream->channels *
                   sizeof *audio);
        return;
    }

    for (int frame = 0; frame < frames; frame++) {
        int lost_frames = decoder->lost_frames + frame;
        int row = frame * stream->channels;
        int16_t *record = work->records + row * RECORD;

        mlw_plc_make_bins(&decoder->plc, decoder->model, stream, lost_frames,
                          first_frame + (unsigned)frame,
                          work->synthesis.bins + row * bins_of(stream));

        /* The instants of impacts are not those of the lost frames. */
        memcpy(record, decoder->last_records,
               stream->channels * RECORD * sizeof *record);
        for (int channel = 0; channel < stream->channels;
             channel++, record += RECORD) {
            memset(record + R_IMPACTS, 0,
                   (R_PEAK - R_IMPACTS) * sizeof *record);
            if (!mlw_plc_fade(lost_frames))
                record[R_LEVEL] = 0;
        }
    }
    mlw_synthesise(&decoder->synthesiser, frames, &work->synthesis, audio);
}

int mlw_conceal(mlw_decoder *decoder, mlw_workspace workspace, int tail_samples,
                mlw_output *output)
{
    DecoderWork work;
    int status = begin_call(decoder, workspace, &work, output);

    if (status || !is_valid_tail(decoder, tail_samples))
        return status ? status : MLW_ERROR_ARGUMENT;

    const mlw_stream *stream = &decoder->stream;
    int frames = frames_in(stream, tail_samples);
    size_t rows = (size_t)frames * stream->channels;

    if (output->latents)
        memset(output->latents, 0, rows * RECORD * sizeof(int16_t));
    if (output->frames)
        conceal_frames(decoder, frames, output->frames);

    if (output->audio) {
        int heard_packets = (CEILING_FRAMES + stream->packet_frames - 1) /
                            stream->packet_frames;

        conceal_audio(decoder, &work, frames, output->audio);
        finish_audio(decoder, tail_samples,
                     peak_of(decoder->peaks, heard_packets), output);
    }

    output->frame_count = frames;
    output->clipped_samples = 0;
    output->concealed = true;
    decoder->parsing = false;
    decoder->lost_frames =
        smaller(decoder->lost_frames + frames, SILENT_FRAMES);
    decoder->next_index++;
    return MLW_OK;
}

int mlw_decode_room(mlw_decoder *decoder, mlw_workspace workspace,
                    const Room *room, mlw_output *output)
{
    DecoderWork work;
    int status = begin_call(decoder, workspace, &work, output);

    if (status)
        return status;

    const mlw_stream *stream = &decoder->stream;
    uint64_t frame = decoder->next_index * (unsigned)stream->packet_frames;

    for (int row = 0; row < packet_rows(stream); row += stream->channels)
        mlw_make_comfort_noise(room, stream, frame++,
                               work.synthesis.bins + row * bins_of(stream),
                               work.records + row * RECORD);

    mlw_synthesise(&decoder->synthesiser, stream->packet_frames,
                   &work.synthesis, output->audio);
    finish_audio(decoder, 0, decoder->max_peak, output);
    note_peak(decoder, output->peak);

    decoder->parsing = decoder->plc.has_sound = false;
    decoder->lost_frames = 0;
    decoder->next_index++;
    return MLW_OK;
}

int mlw_strip(mlw_decoder *decoder, mlw_workspace workspace,
              const mlw_payload *payload, mlw_bytes *stripped)
{
    DecoderWork work;
    int status = payload && stripped
                     ? begin_call(decoder, workspace, &work, &(mlw_output){0})
                     : MLW_ERROR_ARGUMENT;

    if (status)
        return status;

    bool follows = decoder->parsing && payload->index == decoder->next_index;

    if (!(payload->sync || follows) ||
        parse(decoder, &work, payload, false).failed)
        return MLW_ERROR_PAYLOAD;

    Range range =
        range_writer(work.stripped, max_payload_bytes(&decoder->stream));

    if (payload->sync)
        mlw_coder_state_reset(&decoder->strip_state, decoder->model,
                              decoder->stream.channels);
    mlw_coder_begin(&work.coder, &decoder->strip_state, work.coder.frames);
    mlw_write_payload(&work.coder, &decoder->strip_state, work.records, NULL,
                      NULL, &range);
    mlw_coder_commit(&work.coder, &decoder->strip_state);

    *stripped = (mlw_bytes){work.stripped, range.at};
    decoder->next_index = payload->index + 1;
    return range.failed ? MLW_ERROR_PAYLOAD : MLW_OK;
}

int mlw_decode_latents(mlw_decoder *decoder, mlw_workspace workspace,
                       const int16_t *records, mlw_output *output)
{
    DecoderWork work;
    int status = records ? begin_call(decoder, workspace, &work, output)
                         : MLW_ERROR_ARGUMENT;

    if (status || output->audio)
        return status ? status : MLW_ERROR_ARGUMENT;

    int rows = packet_rows(&decoder->stream);

    if (!mlw_are_valid_records(&decoder->model->sizes, records, rows))
        return MLW_ERROR_PAYLOAD;

    memcpy(work.records, records, rows * RECORD * sizeof *records);
    begin_packet(decoder, &work, !decoder->parsing,
                 decoder->stream.packet_frames);
    mlw_run_records(&work.coder, work.records, NULL);
    mlw_coder_commit(&work.coder, &decoder->coder_state);

    decoder->parsing = true;
    return give_base(decoder, &work, false, output);
}
