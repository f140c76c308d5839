/* The encoder's insides, which raw packets build on. */
#pragma once

#include "analysis.h"
#include "coder.h"
#include "stream.h"

struct mlw_encoder {
    const mlw_model *model;
    mlw_stream stream;
    mlw_engine engine;
    size_t workspace_size;
    int failure; /* a status that every later call returns */
    mlw_losses losses;

    Analyser analyser;
    CoderState coder_state;
    float *past; /* of the float encoder */

    Rate rate;
    double kbps; /* 0 while the quality is held */
    bool detail;
    bool in_file;        /* whose bytes the bitrate counts */
    int packet_overhead; /* in bytes */
    int full_quality;    /* of the last packet that had to fill its size */

    float *pending;
    int pending_samples;
    uint64_t index;
    int packets_until_sync;
    bool sync_wanted;
    bool heard; /* some of what is pending was not skipped */
    bool flushing, ended;
    int tail_samples;  /* that are left to flush */
    int least_quality; /* of a stream that has turned out to be very short */
};

typedef struct {
    Analysis analysis;
    Coder coder;
    NetworkWork network;
    int16_t *records; /* the analysis's, as coding changes them */
    uint8_t *payload;
} EncoderWork;

/* What one payload must be. */
typedef struct {
    Allowance allowance;
    bool sync;
    bool fills; /* it comes as close to `max_bytes` as it can */
} Order;

void mlw_encoder_lay_out(mlw_encoder *encoder, const mlw_model *model,
                         const mlw_stream *stream, Arena *arena);
void mlw_encoder_init(mlw_encoder *encoder, const mlw_engine *engine,
                      bool in_file);
void mlw_encoder_work_lay_out(EncoderWork *work, const mlw_model *model,
                              const mlw_stream *stream, Arena *arena);

/* Take samples until a packet's are pending, and return how many. NULL stands
 * for silence. */
int mlw_encoder_fill(mlw_encoder *encoder, const float *audio, size_t samples);

/* Analyse what is pending, which is then gone. */
void mlw_encoder_analyse(mlw_encoder *encoder, EncoderWork *work, int frames);

/* rate_loop.c: code the analysed packet into `work->payload`, and return its
 * size. The same packet can be coded again, by another order. */
int mlw_code_payload(mlw_encoder *encoder, EncoderWork *work, Rate *rate,
                     Order order);
