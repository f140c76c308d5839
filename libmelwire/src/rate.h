/* Rate control. For each packet, call `mlw_rate_plan`, then `mlw_rate_revise`
 * with its size until that returns NO_GAIN, and then `mlw_rate_spend`. */
#pragma once

#include "format.h"

enum {
    NO_GAIN = -9999,
    MAX_TRIES = 8,
};

#define BYTES_PER_KILOBIT 125.0

/* The bytes of a typical row, at each quality. */
typedef struct {
    double bytes[MAX_QUALITY + 1];
} RateCurve;

typedef double Histogram[MAX_LEVEL + 1]; /* of rows, by level */

typedef struct {
    int gain, bytes;
} Try;

/* What rate control is told of a packet. */
typedef struct {
    int frames;
    double added_s;     /* of audio, which in the last packets is less */
    int overhead_bytes; /* that go with this payload */
    int max_bytes;
} Allowance;

typedef struct {
    const RateCurve *curve;
    double frame_s;
    int channels;

    double bytes_per_s, quality; /* the quality is held if the first is 0 */
    double overhead_per_s;       /* the usual bytes around the payloads */

    /* Their ratio is the complexity. It starts at 1, so that one short packet
     * cannot mislead it; a first packet that is long replaces that guess. */
    double spent_bytes, expected_bytes;
    bool blind;

    Histogram recent; /* fades with age */
    double reservoir_bytes, slack_bytes, elapsed_s, unplanned_s;
    int gain;
    int steady_gain; /* what the recent sound asks for, before any limit */

    /* Of the packet in hand. Its seconds are those that sound. */
    Histogram packet;
    double budget_bytes, least_bytes, most_bytes, packet_s, silent_share;
    int loudest, try_count;
    Try tries[MAX_TRIES];
} Rate;

void mlw_rate_curve_init(RateCurve *curve);

/* Hold `quality` if `kbps` is 0. */
void mlw_rate_start(Rate *rate, const RateCurve *curve,
                    const mlw_stream *stream, double kbps, double quality,
                    int header_bytes);

/* Aim at another bitrate, owing nothing to the last. What has been learnt of
 * the sound stays. */
void mlw_rate_restart(Rate *rate, double kbps);

int mlw_rate_plan(Rate *rate, const int16_t *records, Allowance allowance);

/* Return another gain to try if this size would break the promised rate. */
int mlw_rate_revise(Rate *rate, int bytes);

/* Return the gain at which the packet in hand should take `aim_bytes`, given
 * that it took `bytes` at `gain`. */
int mlw_rate_scale(const Rate *rate, int gain, int bytes, double aim_bytes);

/* Not for a packet without detail, whose size says nothing about the gain. */
void mlw_rate_spend(Rate *rate, int bytes);
