/* From raw packets to audio, one packet's length for each call. */
#include "decoder.h"
#include "raw_packet.h"

/* A live sender describes its room well within this time. */
static const double MOST_UNHEARD_S = 5;

struct mlw_packet_decoder {
    mlw_decoder codec;
    mlw_workspace workspace;
    Framing framing;
    int counter; /* of the packet that is due */

    bool is_idle, knows_room;
    Room room;
    double unheard_s; /* since the last idle packet */
};

static int check_config(const mlw_model *model, mlw_bytes config,
                        mlw_stream *stream)
{
    int status = mlw_parse_config(config, stream);

    return status ? status : mlw_check_model(model, stream);
}

static void lay_out(mlw_packet_decoder *decoder, const mlw_model *model,
                    const mlw_stream *stream, Arena *arena)
{
    memset(decoder, 0, sizeof *decoder);
    mlw_decoder_lay_out(&decoder->codec, model, stream, arena);
    decoder->workspace.size = mlw_decoder_workspace_size(model, stream);
    decoder->workspace.memory = TAKE(arena, char, decoder->workspace.size);
}

size_t mlw_packet_decoder_size(const mlw_model *model, mlw_bytes config)
{
    mlw_packet_decoder measured;
    Arena arena = {0};
    mlw_stream stream;

    if (check_config(model, config, &stream))
        return 0;

    TAKE(&arena, mlw_packet_decoder, 1);
    lay_out(&measured, model, &stream, &arena);
    return arena_size(&arena);
}

int mlw_packet_decoder_setup(mlw_packet_decoder **result,
                             const mlw_model *model, mlw_bytes config,
                             float max_peak, const mlw_engine *engine,
                             void *memory, size_t size)
{
    mlw_stream stream;
    int status = result && max_peak > 0 ? check_config(model, config, &stream)
                                        : MLW_ERROR_ARGUMENT;

    if (status)
        return status;
    if (!memory || size < mlw_packet_decoder_size(model, config))
        return MLW_ERROR_MEMORY;

    Arena arena = arena_in(memory);
    mlw_packet_decoder *decoder = *result = TAKE(&arena, mlw_packet_decoder, 1);

    lay_out(decoder, model, &stream, &arena);
    mlw_decoder_init(&decoder->codec, max_peak, engine);
    mlw_decoder_jump(&decoder->codec, 1); /* packet 0 would be short */
    return mlw_take_config(config, &stream, &decoder->framing);
}

static void count_packet(mlw_packet_decoder *decoder)
{
    decoder->counter =
        (decoder->counter + 1) % counter_period(decoder->framing);
}

/* Give comfort noise while the room is idle, and otherwise conceal. */
static int stand_in(mlw_packet_decoder *decoder, enum mlw_outcome outcome,
                    float *audio)
{
    mlw_output output = {.audio = audio};
    int status =
        mlw_packet_decoder_is_idle(decoder)
            ? mlw_decode_room(&decoder->codec, decoder->workspace,
                              &decoder->room, &output)
            : mlw_conceal(&decoder->codec, decoder->workspace, 0, &output);

    decoder->unheard_s += packet_s(&decoder->codec.stream);
    decoder->is_idle &= decoder->unheard_s < MOST_UNHEARD_S;
    count_packet(decoder);
    return status ? status : (int)outcome;
}

/* The payload is a sync payload unless there is a `context`. */
static int play(mlw_packet_decoder *decoder, mlw_bytes context, mlw_bytes bytes,
                float *audio)
{
    mlw_decoder *codec = &decoder->codec;
    mlw_payload payload = {bytes, codec->next_index, true, 0};
    mlw_output output = {.audio = audio};
    int status = context.data
                     ? mlw_decode_following(codec, decoder->workspace, context,
                                            bytes, &output)
                     : mlw_decode(codec, decoder->workspace, &payload, &output);

    if (status == MLW_ERROR_PAYLOAD)
        return stand_in(decoder, MLW_DAMAGED, audio);

    decoder->is_idle = false;
    count_packet(decoder);
    return status ? status : output.clipped_samples ? MLW_CLIPPED : MLW_DECODED;
}

static int play_idle(mlw_packet_decoder *decoder, const RawPacket *packet,
                     float *audio)
{
    if (packet->rest.data &&
        !mlw_take_description(packet->rest, &decoder->codec.stream,
                              packet->coarseness, &decoder->room))
        return stand_in(decoder, MLW_DAMAGED, audio);

    decoder->knows_room |= packet->rest.data != NULL;
    decoder->is_idle = true;
    decoder->unheard_s = 0;
    return stand_in(decoder, MLW_DECODED, audio);
}

int mlw_packet_decode(mlw_packet_decoder *decoder, mlw_bytes bytes,
                      float *audio)
{
    RawPacket packet;

    if (!decoder || !audio)
        return MLW_ERROR_ARGUMENT;
    if (!mlw_take_packet(bytes, &decoder->codec.stream, decoder->framing,
                         &packet))
        return stand_in(decoder, MLW_DAMAGED, audio);

    if (packet.has_counter)
        decoder->counter = packet.counter;
    return packet.is_idle ? play_idle(decoder, &packet, audio)
                          : play(decoder, packet.copies[0], packet.rest, audio);
}

bool mlw_packet_decoder_is_idle(const mlw_packet_decoder *decoder)
{
    return decoder && decoder->is_idle && decoder->knows_room;
}

int mlw_packet_conceal(mlw_packet_decoder *decoder, mlw_bytes later,
                       float *audio)
{
    RawPacket packet;

    if (!decoder || !audio)
        return MLW_ERROR_ARGUMENT;
    if (!later.data)
        return stand_in(decoder, MLW_CONCEALED, audio);
    if (!mlw_take_packet(later, &decoder->codec.stream, decoder->framing,
                         &packet))
        return stand_in(decoder, MLW_DAMAGED, audio);
    if (!packet.has_counter)
        return stand_in(decoder, MLW_CONCEALED, audio);

    int period = counter_period(decoder->framing);
    int distance = (packet.counter - decoder->counter + period) % period;

    /* The caller has concealed more than was lost. */
    if (!distance || distance >= period / 2) {
        decoder->counter = (packet.counter + period - 1) % period;
        distance = 1;
    }

    if (distance > packet.copy_count || !packet.copies[distance - 1].data)
        return stand_in(decoder, MLW_CONCEALED, audio);
    return play(decoder, (mlw_bytes){NULL, 0}, packet.copies[distance - 1],
                audio);
}
