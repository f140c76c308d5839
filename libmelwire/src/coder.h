/* The entropy coder: from a packet's records and bins to its payload, and back.
 *
 * A stream keeps only a CoderState. For each packet, a Coder is laid out in the
 * workspace and begins from that state, which changes only on a commit. So an
 * encoder can try a packet again, and streams share the room for their work. */
#pragma once

#include "model.h"
#include "tones.h"

enum {
    UNKNOWN = -9999,
    PAST_FRAMES = 2, /* that the entropy model looks back at */
    ENTROPY_BLOCKS = 2,
};

typedef struct {
    int impacts_lately, band, place, loudness;
} LastEvents;

/* What the base layer last said, outside the latents. */
typedef struct {
    int gain, ceiling, angles[MAX_PAIRS]; /* UNKNOWN after a sync point */
    int levels[MAX_CHANNELS];
    Track tracks[MAX_CHANNELS];
    LastEvents events[MAX_CHANNELS];
} SideHistory;

/* One channel's magnitudes, for the detail layer. */
typedef struct {
    int32_t last[MAX_BINS + 2]; /* with a zero at each end */
    int32_t memory[MAX_BINS];
    ToneHistory tones;
} BinHistory;

typedef struct {
    SideHistory side;
    BinHistory *bin_histories;
    int16_t *past; /* of a coder's `inputs` and `hidden` */
} CoderState;

typedef struct {
    const mlw_model *model;
    int channels, bins, frames;

    SideHistory side, next_side; /* before and after the packet */
    BinHistory *bin_histories;   /* that the packet moves on */
    BinHistory *trial_histories; /* an encoder's copy of its state's */

    /* By row. The first two have PAST_FRAMES more before row 0. */
    int16_t *inputs; /* latents, conditioning, and the primary's latents */
    int16_t *hidden[ENTROPY_BLOCKS + 1];
    int16_t *precisions, *priors, *heads, *scratch[2];
    int32_t *values, *scales; /* of each bin */
    Tone *tones;
} Coder;

typedef struct {
    bool failed, has_detail;
    double base_bytes;
    size_t misfit_bytes; /* between the payload's end and the reading's */
} ParsedPayload;

/* coder.c */
void mlw_coder_state_lay_out(CoderState *state, const mlw_model *model,
                             int channels, Arena *arena);
void mlw_coder_state_reset(CoderState *state, const mlw_model *model,
                           int channels);
void mlw_coder_lay_out(Coder *coder, const mlw_model *model, int channels,
                       int bins, int frames, Arena *arena);
void mlw_coder_begin(Coder *coder, const CoderState *state, int frames);
void mlw_coder_commit(const Coder *coder, CoderState *state);

/* Write a payload into `range`, with the detail of `bins` unless that is NULL.
 * The latents are the network's `proposals`, or without them those that the
 * records hold already. */
void mlw_write_payload(Coder *coder, const CoderState *state, int16_t *records,
                       const float *proposals, const float *bins, Range *range);

/* This moves the state's bin histories on at once. After a failure, only a
 * sync point can follow. */
ParsedPayload mlw_read_payload(Coder *coder, mlw_bytes payload,
                               bool want_detail, int16_t *records);

bool mlw_are_valid_records(const Sizes *sizes, const int16_t *records,
                           int rows);

/* entropy_model.c */
void mlw_describe_row(const Coder *coder, const int16_t *records, int row,
                      int16_t *conditioning);
void mlw_run_precision(Coder *coder, const int16_t *records, int row, int rows);
void mlw_take_primary(Coder *coder, const int16_t *records, int row);
void mlw_take_latents(Coder *coder, const int16_t *records, int row);
void mlw_run_entropy_model(Coder *coder, int row, int rows);
void mlw_run_prior(Coder *coder, int row, int rows);
void mlw_run_records(Coder *coder, int16_t *records, const float *proposals);
void mlw_write_encoder_inputs(const Coder *coder, const int16_t *records,
                              const float *features, float *out);
void mlw_write_decoder_inputs(const Coder *coder, float *out);

/* base_layer.c */
void mlw_settle_tools(const Coder *coder, int16_t *records, bool choosing);
void mlw_note_last_frame(Coder *coder, const int16_t *records);
void mlw_encode_base(Coder *coder, Range *range, int16_t *records);
void mlw_decode_base(Coder *coder, Range *range, int16_t *records);

/* events.c */
void mlw_settle_events(const Sizes *sizes, int16_t *record, bool choosing);
void mlw_code_events(Coder *coder, Range *range, int direction,
                     int16_t *records, int row);

/* detail_layer.c */
void mlw_encode_detail(Coder *coder, Range *range, const int16_t *records,
                       const float *bins);
void mlw_decode_detail(Coder *coder, Range *range, const int16_t *records);
void mlw_spread_steps(const mlw_model *model, const int16_t *head, int bins,
                      float *steps);

INLINE int rows_of(const Coder *coder)
{
    return coder->frames * coder->channels;
}

INLINE int level_before(const Coder *coder, const int16_t *records, int row)
{
    if (row < coder->channels)
        return coder->side.levels[row];
    return records[(row - coder->channels) * RECORD + R_LEVEL];
}

/* `value * factor >> shift`, rounded, in 32 bits. `factor` is under 2^23, and
 * `shift` is 8 to 16. */
INLINE int32_t times_rounded(int16_t value, int32_t factor, int shift)
{
    int32_t below_shift = factor & ((1 << shift) - 1);

    return value * (factor >> shift) +
           (((value * below_shift >> (shift - 1)) + 1) >> 1);
}
