/* libmelwire: the Melwire audio codec.
 *
 * There are three ways in, and each has its section below.
 *
 *   Files     mlw_writer and mlw_reader turn audio into .mlw and back.
 *   Packets   mlw_packet_encoder and mlw_packet_decoder are for calls, over
 *             any transport that may lose packets.
 *   Payloads  mlw_encoder and mlw_decoder are the codec under both, for a
 *             container or a protocol of your own.
 *
 * Audio is interleaved floats, at a full scale of 1. A count of samples is
 * always that of one channel. A stream has 1 to 8 channels at 8 to 192 kHz, or
 * up to 500 kHz at the full band.
 *
 * The library allocates nothing. For each object, ask `mlw_X_size` how many
 * bytes it needs, and give that many to `mlw_X_setup`, at any alignment and
 * with any content. A size of 0 means that an argument is wrong, and the setup
 * function then says which. Do not move or copy the memory, and simply free it
 * when you are done. Whatever an object was set up with by pointer (a model, an
 * engine, a context) must outlive it; structures of settings are copied.
 *
 * The library has no global state. A model never changes, so any number of
 * objects and threads can share it. Any other object takes one call at a time.
 *
 * A function that returns `int` gives a negative `enum mlw_status` if it fails.
 * No file, packet, model or audio can make the library abort, or reach outside
 * the memory that it was given. A call needs up to 128 KiB of stack. */

#ifndef MELWIRE_H
#define MELWIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(MLW_SHARED_BUILD) && defined(_WIN32)
#define MLW_API __declspec(dllexport)
#elif defined(MLW_SHARED_BUILD)
#define MLW_API __attribute__((visibility("default")))
#else
#define MLW_API
#endif

#define MLW_VERSION "0.3.0"

#define MLW_MAX_CHANNELS 8
#define MLW_MAX_PACKET_FRAMES 50
#define MLW_MAX_REDUNDANCY 8
#define MLW_MAX_CONFIG_BYTES 20
#define MLW_MODEL_ID_BYTES 8
#define MLW_BANDS 193     /* of a spectrogram frame */
#define MLW_LATENTS 96    /* that describe a frame of one channel */
#define MLW_RECORD 100    /* level, gain, angle and bins, then the latents */
#define MLW_MAX_PEAK 8.0f /* the default bound on decoded samples */

/* Errors ------------------------------------------------------------------ */

enum mlw_status {
    MLW_OK = 0,
    MLW_ERROR_ARGUMENT = -1,
    MLW_ERROR_MEMORY = -2,
    MLW_ERROR_SAMPLE_RATE = -3,
    MLW_ERROR_CHANNELS = -4,
    MLW_ERROR_PACKET_LENGTH = -5,
    MLW_ERROR_BITRATE = -6,
    MLW_ERROR_QUALITY = -7,
    MLW_ERROR_MAX_BYTES = -8,
    MLW_ERROR_REDUNDANCY = -9,
    MLW_ERROR_DTX = -10,
    MLW_ERROR_MODEL_DATA = -11,
    MLW_ERROR_WRONG_MODEL = -12,
    MLW_ERROR_ENGINE = -13,
    MLW_ERROR_PAYLOAD = -14,
    MLW_ERROR_CONFIG = -15,
    MLW_ERROR_NOT_MLW = -16,
    MLW_ERROR_VERSION = -17,
    MLW_ERROR_LIMITS = -18,
    MLW_ERROR_TAGS = -19,
    MLW_ERROR_FALSE_MARKERS = -20,
    MLW_ERROR_ENDED = -21,
    MLW_ERROR_POSITION = -22,
    MLW_ERROR_IO = -23,
    MLW_ERROR_WAIT = -24, /* see mlw_read_function */
};

/* Return a phrase that names the cause of `status`, and the fix. */
MLW_API const char *mlw_status_text(int status);

/* Streams and settings ---------------------------------------------------- */

/* All that a decoder must know before a stream's first packet. */
typedef struct mlw_stream {
    int sample_rate_hz;
    int channels;
    int frame_samples; /* usually 20 ms; the decoded audio is this late */
    int packet_frames;
    bool independent; /* every packet is a sync point */
    uint8_t model_id[MLW_MODEL_ID_BYTES];
    int model_id_bytes; /* 8, or 2 in a file that has lost its header */
} mlw_stream;

/* What to encode. Set the first two; a zero in any other is its default. */
typedef struct mlw_settings {
    int sample_rate_hz;
    int channels;

    /* Over all channels and every byte but the tags: 2 to 256 a channel, and
     * more in proportion where frames are shorter than 20 ms. */
    double bitrate_kbps;

    /* A multiple of 20 up to 1000. The default is 1000 for files, and 20 for
     * packets, which can also be 10. */
    int packet_ms;

    /* Code up to half the sample rate, and not only up to 20 kHz. */
    bool full_band;

    /* For files alone. */
    bool hold_quality; /* in place of a bitrate */
    double quality;    /* 0 to 10 */
    bool independent;

    /* For packets alone. */
    int max_bytes;  /* no packet is longer */
    int redundancy; /* 0 to 8 earlier packets, of which each has a copy */
    bool dtx;       /* in an idle room, send next to nothing */
    bool cbr;       /* every packet is the same size */
} mlw_settings;

typedef struct mlw_bitrates {
    double least_kbps, most_kbps, default_kbps;
} mlw_bitrates;

/* Return the bitrates that a stream can have, or zeros if it is invalid. */
MLW_API mlw_bitrates mlw_stream_bitrates(const mlw_stream *stream);

/* Models ------------------------------------------------------------------ */

typedef struct mlw_model mlw_model;

typedef struct mlw_bytes {
    const uint8_t *data;
    size_t size;
} mlw_bytes;

/* Return the flat weights of the bundled model that `stream` needs, or of the
 * default model if it is NULL. `data` is NULL if that model is not bundled. */
MLW_API mlw_bytes mlw_bundled_model(const mlw_stream *stream);

/* The same by name: "melwire-1" or "melwire-2". */
MLW_API mlw_bytes mlw_bundled_model_named(const char *name);

/* Unpack flat weights, which may be freed afterwards. They come from the two
 * functions above, or from a file that `melwire models export` wrote. */
MLW_API size_t mlw_model_size(mlw_bytes flat);
MLW_API int mlw_model_setup(mlw_model **model, mlw_bytes flat, void *memory,
                            size_t size);

/* Return its MLW_MODEL_ID_BYTES bytes. */
MLW_API const uint8_t *mlw_model_id(const mlw_model *model);

/* Engines ----------------------------------------------------------------- */

/* An engine runs a model's two float networks. Wherever one can be given, NULL
 * stands for the built-in one. Parsing never depends on the engine, and the
 * audio of two engines agrees within 60 dB. */

enum mlw_network {
    MLW_NETWORK_ENCODER,
    MLW_NETWORK_DECODER,
};

/* One run of a causal network. Arrays are laid out as (frame, channel, value),
 * and the past is that of each block of the network in turn. */
typedef struct mlw_network_run {
    enum mlw_network network;
    int frames, channels;
    int input_values, output_values; /* of one frame of one channel */
    int unused_from, unused_to;      /* these outputs may be left unwritten */
    size_t past_values;              /* in all */
    const float *inputs, *past;
    float *outputs, *next_past;
} mlw_network_run;

typedef struct mlw_engine {
    /* Return false on failure. The object that asked then keeps failing, with
     * MLW_ERROR_ENGINE. */
    bool (*run)(void *context, const mlw_network_run *run);
    void *context;
    int least_frames; /* the built-in engine takes any shorter run */
} mlw_engine;

/* Files: writing ---------------------------------------------------------- */

typedef struct mlw_writer mlw_writer;

/* Store all of the bytes, or return false. A writer never seeks. */
typedef bool (*mlw_write_function)(void *context, const void *bytes,
                                   size_t size);

/* Both texts are UTF-8. Names are those of Vorbis comments, in lower case, and
 * a file has each only once. */
typedef struct mlw_tag {
    const char *name, *value;
} mlw_tag;

MLW_API size_t mlw_writer_size(const mlw_model *model,
                               const mlw_settings *settings);
MLW_API int mlw_writer_setup(mlw_writer **writer, const mlw_model *model,
                             const mlw_settings *settings,
                             const mlw_engine *engine, void *memory,
                             size_t size);

/* Call this once, first. It writes the header, with up to 1 MiB of tags. */
MLW_API int mlw_writer_start(mlw_writer *writer, mlw_write_function write,
                             void *context, const mlw_tag *tags,
                             size_t tag_count);

/* Take any number of samples. The file does not depend on how they are split.
 * After a failure to write, every later call fails too. */
MLW_API int mlw_writer_push(mlw_writer *writer, const float *audio,
                            size_t samples);

/* Write the rest of the audio, and the end of the file. */
MLW_API int mlw_writer_finish(mlw_writer *writer);

/* What an encoder could not keep, since it was set up. */
typedef struct mlw_losses {
    uint64_t replaced_samples; /* were NaN or infinite, and are coded as 0 */
    uint64_t muted_packets;    /* could not be made to fit `max_bytes` */
} mlw_losses;

MLW_API mlw_losses mlw_writer_losses(const mlw_writer *writer);

/* Files: reading ---------------------------------------------------------- */

typedef struct mlw_reader mlw_reader;

/* Copy up to `size` bytes from `offset` in the file, and return how many, or 0
 * at its end, or MLW_ERROR_IO. Offsets only rise, unless you seek or ask for
 * the length; they skip what is attached to the header, such as a cover.
 *
 * If the bytes have not come yet, return MLW_ERROR_WAIT. The reader's function
 * then returns the same, and goes on where it was when you call it again. */
typedef ptrdiff_t (*mlw_read_function)(void *context, uint64_t offset,
                                       void *bytes, size_t size);

/* A stretch of the file that could not be used. Concealment keeps the place of
 * any audio that it took: `samples` from `first_sample`. */
typedef struct mlw_damage {
    uint64_t offset, size;
    uint64_t first_sample, samples;
    const char *reason;
} mlw_damage;

typedef struct mlw_source {
    mlw_read_function read;
    /* May be NULL. It is called when reading reaches the damage. */
    void (*report)(void *context, const mlw_damage *damage);
    void *context;
} mlw_source;

typedef struct mlw_header {
    mlw_stream stream;
    mlw_bytes tags; /* a JSON object of texts, or empty; see mlw_next_tag */
    uint64_t attachments_offset, attachments_size; /* in the file */
} mlw_header;

/* A reader needs about 4 MB for the largest tags and packets that a file may
 * have, and touches only what this file needs. */
MLW_API size_t mlw_reader_size(void);
MLW_API int mlw_reader_setup(mlw_reader **reader, const mlw_source *source,
                             void *memory, size_t size);

/* Call this first, to learn which model the file needs. */
MLW_API int mlw_reader_header(mlw_reader *reader, mlw_header *header);

/* Then give it that model, and memory for decoding. No sample will be beyond
 * `max_peak`, which is usually MLW_MAX_PEAK. */
MLW_API size_t mlw_reader_decoder_size(const mlw_reader *reader,
                                       const mlw_model *model);
MLW_API int mlw_reader_decoder_setup(mlw_reader *reader, const mlw_model *model,
                                     float max_peak, const mlw_engine *engine,
                                     void *memory, size_t size);

/* Give up to `samples` of audio. Return how many, which is 0 only at the end.
 * Damage is concealed and reported, and is no error. */
MLW_API int mlw_reader_read(mlw_reader *reader, float *audio, int samples);

/* Return how many samples have been cut back to `max_peak`. */
MLW_API uint64_t mlw_reader_clipped_samples(const mlw_reader *reader);

/* Find the length. The first call reads the whole file, without decoding. */
MLW_API int mlw_reader_length(mlw_reader *reader, uint64_t *samples);

/* Move to a sample, from 0 to the length. What is read there equals the same
 * samples of a full decode. */
MLW_API int mlw_reader_seek(mlw_reader *reader, uint64_t sample);

/* Take the first tag out of `tags`, which starts as a copy of the header's.
 * Its texts go to `text`, for which the header's `tags.size` is always enough.
 * Return 1, or 0 if there are no more. */
MLW_API int mlw_next_tag(mlw_bytes *tags, mlw_tag *tag, char *text,
                         size_t text_size);

/* Packets: encoding ------------------------------------------------------- */

typedef struct mlw_packet_encoder mlw_packet_encoder;

/* With `dtx`, an idle room mostly gives a packet of this one byte, which need
 * not be sent: the receiver conceals it like a lost one. Send all others. */
#define MLW_IDLE_PACKET 0xFC
#define MLW_IDLE_PACKET_BYTES 1

MLW_API size_t mlw_packet_encoder_size(const mlw_model *model,
                                       const mlw_settings *settings);
MLW_API int mlw_packet_encoder_setup(mlw_packet_encoder **encoder,
                                     const mlw_model *model,
                                     const mlw_settings *settings,
                                     const mlw_engine *engine, void *memory,
                                     size_t size);

/* Return the few bytes that a decoder needs. They never change. */
MLW_API mlw_bytes mlw_packet_encoder_config(const mlw_packet_encoder *encoder);

/* Take samples until a packet is complete, and return how many were taken.
 * `packet` is then valid until the next call; otherwise its size is 0. */
MLW_API int mlw_packet_encode(mlw_packet_encoder *encoder, const float *audio,
                              size_t samples, mlw_bytes *packet);

/* End the stream with the silence that brings all audio out of a decoder. Call
 * it until it returns 0; it returns 1 with each packet. */
MLW_API int mlw_packet_encoder_flush(mlw_packet_encoder *encoder,
                                     mlw_bytes *packet);

/* Change these from the next packet on, with 0 for no `max_bytes`. If they do
 * not fit together, nothing changes. */
MLW_API int mlw_packet_encoder_set(mlw_packet_encoder *encoder,
                                   double bitrate_kbps, int redundancy,
                                   int max_bytes);

MLW_API mlw_losses mlw_packet_encoder_losses(const mlw_packet_encoder *encoder);

typedef struct mlw_packet_limits {
    mlw_bitrates bitrates;
    int least_max_bytes;
} mlw_packet_limits;

/* Give what these settings allow of a bitrate and of `max_bytes`. */
MLW_API int mlw_packet_limits_for(const mlw_settings *settings,
                                  mlw_packet_limits *limits);

/* The same for an encoder that is under way, were it set to `redundancy`. */
MLW_API mlw_packet_limits
mlw_packet_encoder_limits(const mlw_packet_encoder *encoder, int redundancy);

/* Packets: decoding ------------------------------------------------------- */

typedef struct mlw_packet_decoder mlw_packet_decoder;

/* How a packet's audio came about. */
enum mlw_outcome {
    MLW_DECODED = 0,   /* from the packet or a copy, or as comfort noise */
    MLW_CLIPPED = 1,   /* the same, and cut back to `max_peak` */
    MLW_CONCEALED = 2, /* the packet was lost */
    MLW_DAMAGED = 3,   /* concealed, since the bytes cannot be a packet */
};

/* Say what stream a config describes, and so which model it needs. */
MLW_API int mlw_parse_config(mlw_bytes config, mlw_stream *stream);

MLW_API size_t mlw_packet_decoder_size(const mlw_model *model,
                                       mlw_bytes config);
MLW_API int mlw_packet_decoder_setup(mlw_packet_decoder **decoder,
                                     const mlw_model *model, mlw_bytes config,
                                     float max_peak, const mlw_engine *engine,
                                     void *memory, size_t size);

/* Call one of these two for each packet, in order, starting at any. Each writes
 * `packet_frames * frame_samples` samples, and returns an `enum mlw_outcome`.
 *
 * For a packet that is lost, `later` is the next one that has come, whose copy
 * is played if it has one; its `data` is NULL if none has come. */
MLW_API int mlw_packet_decode(mlw_packet_decoder *decoder, mlw_bytes packet,
                              float *audio);
MLW_API int mlw_packet_conceal(mlw_packet_decoder *decoder, mlw_bytes later,
                               float *audio);

/* Return whether the sender was last heard to be idle, so that no packet is due
 * and `mlw_packet_conceal` gives comfort noise. */
MLW_API bool mlw_packet_decoder_is_idle(const mlw_packet_decoder *decoder);

/* Payloads ---------------------------------------------------------------- */

/* Frame t covers blocks t - 1 and t of the audio, and decoding it finishes
 * block t - 1. So packet 0 decodes to one block less than the others. */
typedef struct mlw_payload {
    mlw_bytes bytes;  /* empty for digital silence */
    uint64_t index;   /* its place on the timeline; a missing one is a gap */
    bool sync;        /* decoding can start here */
    int tail_samples; /* in the last packet, how much is audio; else 0 */
} mlw_payload;

/* Room for one call's work. Streams that take turns can share it, so that it
 * stays in the cache. */
typedef struct mlw_workspace {
    void *memory;
    size_t size;
} mlw_workspace;

MLW_API size_t mlw_workspace_size(const mlw_model *model,
                                  const mlw_stream *stream);

/* Give the stream that a file with these settings has. */
MLW_API int mlw_stream_for(const mlw_model *model, const mlw_settings *settings,
                           mlw_stream *stream);

typedef struct mlw_encoder mlw_encoder;

/* The bitrate is the default, and counts the bytes of a .mlw file. */
MLW_API size_t mlw_encoder_size(const mlw_model *model,
                                const mlw_stream *stream);
MLW_API int mlw_encoder_setup(mlw_encoder **encoder, const mlw_model *model,
                              const mlw_stream *stream,
                              const mlw_engine *engine, void *memory,
                              size_t size);

/* These apply from the next packet on. A new bitrate owes nothing to the old
 * one. Without detail, a packet gives frames and rough audio. */
MLW_API int mlw_encoder_set_bitrate(mlw_encoder *encoder, double bitrate_kbps);
MLW_API int mlw_encoder_hold_quality(mlw_encoder *encoder, double quality);
MLW_API void mlw_encoder_set_detail(mlw_encoder *encoder, bool detail);
MLW_API void mlw_encoder_request_sync(mlw_encoder *encoder);

/* Each of the next three returns 1 if it has completed `payload`, whose bytes
 * lie in the workspace until that is used again, and otherwise 0.
 *
 * `mlw_encode` takes samples until a packet is complete, and says how many.
 * `mlw_encoder_skip` passes over audio and keeps the timeline: no packet is
 * made wholly of it, and a sync point follows. `mlw_encoder_flush` ends the
 * stream; call it until it returns 0. */
MLW_API int mlw_encode(mlw_encoder *encoder, mlw_workspace workspace,
                       const float *audio, size_t samples, size_t *taken,
                       mlw_payload *payload);
MLW_API int mlw_encoder_skip(mlw_encoder *encoder, mlw_workspace workspace,
                             uint64_t samples, mlw_payload *payload);
MLW_API int mlw_encoder_flush(mlw_encoder *encoder, mlw_workspace workspace,
                              mlw_payload *payload);

MLW_API mlw_losses mlw_encoder_losses(const mlw_encoder *encoder);

typedef struct mlw_decoder mlw_decoder;

/* Give room for a whole packet in each array that you want, and NULL for the
 * others, whose work is then saved. Ask for the same ones in every call. */
typedef struct mlw_output {
    float *audio;     /* (sample, channel) */
    float *frames;    /* (frame, channel, MLW_BANDS), in dB of full scale */
    int16_t *latents; /* (frame, channel, MLW_RECORD) */

    /* The decoder sets these. */
    int sample_count, frame_count;
    int clipped_samples; /* were cut back to `max_peak` */
    float peak;
    double base_bytes; /* the base layer's share of the payload */
    bool concealed;
    bool suspect; /* its length fits badly, which is rarely chance */
} mlw_output;

MLW_API size_t mlw_decoder_size(const mlw_model *model,
                                const mlw_stream *stream);
MLW_API int mlw_decoder_setup(mlw_decoder **decoder, const mlw_model *model,
                              const mlw_stream *stream, float max_peak,
                              const mlw_engine *engine, void *memory,
                              size_t size);

/* Decode a payload, jumping to its index. After a jump or a loss, payloads are
 * concealed until a sync point. On MLW_ERROR_PAYLOAD, call `mlw_conceal`. */
MLW_API int mlw_decode(mlw_decoder *decoder, mlw_workspace workspace,
                       const mlw_payload *payload, mlw_output *output);

/* Stand in for the next packet: never louder than the sound before it, and
 * fading to silence. `tail_samples` is 0 unless it ends the stream. */
MLW_API int mlw_conceal(mlw_decoder *decoder, mlw_workspace workspace,
                        int tail_samples, mlw_output *output);

/* In place of decoding, on every payload in order: give the same without its
 * detail layer. The bytes lie in the workspace. */
MLW_API int mlw_strip(mlw_decoder *decoder, mlw_workspace workspace,
                      const mlw_payload *payload, mlw_bytes *stripped);

/* In place of decoding, from a sync point on: turn the latents of one whole
 * packet into its `frames`. */
MLW_API int mlw_decode_latents(mlw_decoder *decoder, mlw_workspace workspace,
                               const int16_t *latents, mlw_output *output);

/* Return the centre of band 0 to MLW_BANDS - 1, or 0 for any other. */
MLW_API float mlw_band_centre_hz(const mlw_stream *stream, int band);

/* Ultrasound -------------------------------------------------------------- */

/* A stream without `full_band` keeps nothing above the coded band. A meter
 * tells whether a recording has sound there, other than hiss and overtones. */
#define MLW_CODED_BAND_HZ 20000
#define MLW_MAX_ORDINARY_RATE_HZ 48000 /* higher is often for ultrasound */

/* Lower rates have nothing above the coded band, and higher ones no choice. */
MLW_API bool mlw_band_depends_on_sound(int sample_rate_hz);

typedef struct mlw_ultrasound_meter mlw_ultrasound_meter;

MLW_API size_t mlw_ultrasound_meter_size(int sample_rate_hz, int channels);
MLW_API int mlw_ultrasound_meter_setup(mlw_ultrasound_meter **meter,
                                       int sample_rate_hz, int channels,
                                       void *memory, size_t size);
MLW_API int mlw_ultrasound_meter_push(mlw_ultrasound_meter *meter,
                                      const float *audio, size_t samples);

/* End the recording. Return the share of its energy that is ultrasound, or 0 if
 * it has none. */
MLW_API double mlw_ultrasound_meter_finish(mlw_ultrasound_meter *meter);

#ifdef __cplusplus
}
#endif

#endif
