/* The decoder's insides, which raw packets and the file reader build on. */
#pragma once

#include "comfort_noise.h"
#include "plc.h"
#include "stream.h"
#include "synthesis.h"

enum {
    /* The peak of so many frames limits the concealment after them. */
    CEILING_FRAMES = 8,
    /* So far into a gap, the transform has rung out too. */
    SILENT_FRAMES = FADE_FRAMES + 2,
};

struct mlw_decoder {
    const mlw_model *model;
    mlw_stream stream;
    mlw_engine engine;
    size_t workspace_size;
    int failure; /* a status that every later call returns */
    float max_peak;

    uint64_t next_index;
    bool parsing; /* our history is the encoder's */
    CoderState coder_state;
    CoderState strip_state;
    float *past; /* of the float decoder */
    Synthesiser synthesiser;

    /* For concealment. */
    Plc plc;
    int lost_frames; /* up to SILENT_FRAMES */
    int16_t *last_records;
    float *last_frames;
    float peaks[CEILING_FRAMES]; /* of the last packets, the newest first */
};

typedef struct {
    Coder coder;
    NetworkWork network;
    Synthesis synthesis;
    int16_t *records;
    uint8_t *stripped;
} DecoderWork;

void mlw_decoder_lay_out(mlw_decoder *decoder, const mlw_model *model,
                         const mlw_stream *stream, Arena *arena);
void mlw_decoder_init(mlw_decoder *decoder, float max_peak,
                      const mlw_engine *engine);
size_t mlw_decoder_workspace_size(const mlw_model *model,
                                  const mlw_stream *stream);

/* Go to packet `index`, with nothing to parse on from or to conceal with. */
void mlw_decoder_jump(mlw_decoder *decoder, uint64_t index);

/* Only parse a payload, in order from a sync point. Decoding must then start
 * again from a sync point. */
bool mlw_looks_intact(mlw_decoder *decoder, mlw_workspace workspace,
                      const mlw_payload *payload);

/* Decode the next packet, whose payload follows from `context`: a sync payload
 * that is parsed, and not heard. */
int mlw_decode_following(mlw_decoder *decoder, mlw_workspace workspace,
                         mlw_bytes context, mlw_bytes payload,
                         mlw_output *output);

/* Give comfort noise for the next packet. */
int mlw_decode_room(mlw_decoder *decoder, mlw_workspace workspace,
                    const Room *room, mlw_output *output);
