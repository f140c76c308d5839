/* A stream's limits, and its timeline. */
#pragma once

#include "format.h"

enum {
    MIN_RATE_HZ = 8000,
    MAX_RATE_HZ = 192000,
    MAX_FULL_BAND_RATE_HZ = 500000,
    FRAME_MS = 1000 / FRAMES_PER_S,
    MIN_KBPS = 2, /* of a channel, in frames of 20 ms */
    MAX_KBPS = 256,
    MAX_USER_QUALITY = 10,
};

int mlw_check_stream(const mlw_stream *stream);

/* The same, and that `model` is the one that the stream needs. */
int mlw_check_model(const mlw_model *model, const mlw_stream *stream);

/* Give all of a stream but its model, for packets of `packet_ms`. */
int mlw_shape_stream(const mlw_settings *settings, int packet_ms,
                     mlw_stream *stream);

/* 20 ms, rounded down to an even number of samples. */
INLINE int usual_hop(int sample_rate_hz)
{
    return sample_rate_hz / (2 * FRAMES_PER_S) * 2;
}

INLINE bool has_short_frames(const mlw_stream *stream)
{
    return stream->frame_samples != usual_hop(stream->sample_rate_hz);
}

/* How many frames pass in 20 ms. The bands are this much higher. */
INLINE double speed_of(const mlw_stream *stream)
{
    if (!has_short_frames(stream))
        return 1;
    return (double)stream->sample_rate_hz /
           (FRAMES_PER_S * stream->frame_samples);
}

INLINE int bins_of(const mlw_stream *stream)
{
    return smaller(stream->frame_samples, MAX_BINS);
}

INLINE int packet_samples(const mlw_stream *stream)
{
    return stream->packet_frames * stream->frame_samples;
}

INLINE double packet_s(const mlw_stream *stream)
{
    return (double)packet_samples(stream) / stream->sample_rate_hz;
}

INLINE int packet_rows(const mlw_stream *stream)
{
    return stream->packet_frames * stream->channels;
}

INLINE int max_payload_bytes(const mlw_stream *stream)
{
    return packet_rows(stream) * MAX_ROW_BYTES;
}

/* How many packets the usual sync interval holds. */
INLINE int interval_packets(const mlw_stream *stream)
{
    return FRAMES_PER_S / stream->packet_frames;
}

INLINE int frames_in(const mlw_stream *stream, int tail_samples)
{
    if (!tail_samples)
        return stream->packet_frames;
    return (tail_samples + stream->frame_samples - 1) / stream->frame_samples;
}

/* Where the decoded audio is, `samples` into packet `index`. */
INLINE uint64_t sample_at(const mlw_stream *stream, uint64_t index, int samples)
{
    uint64_t hop = (unsigned)stream->frame_samples;
    uint64_t coded =
        index * (unsigned)packet_samples(stream) + (unsigned)samples;

    return coded > hop ? coded - hop : 0;
}

/* Where the audio before packet `next_index` ends. */
INLINE uint64_t end_before(const mlw_stream *stream, uint64_t next_index,
                           int tail_samples)
{
    return sample_at(stream, next_index - 1,
                     tail_samples ? tail_samples : packet_samples(stream));
}
