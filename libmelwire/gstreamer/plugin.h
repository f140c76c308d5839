/* What the elements of the GStreamer plugin share. */
#pragma once

#include <gst/audio/audio.h>
#include <gst/gst.h>

#include "melwire.h"

#define FILE_TYPE "audio/x-melwire"
#define PACKETS_TYPE "audio/x-melwire-packets"
#define AUTHOR "The Melwire project"

#define FORMAT_FIELDS "rate = (int) [8000, 500000], channels = (int) [1, 8]"
#define PACKETS_CAPS PACKETS_TYPE ", " FORMAT_FIELDS
#define RAW_CAPS                                                               \
    "audio/x-raw, layout = interleaved, " FORMAT_FIELDS                        \
    ", format = " GST_AUDIO_NE(F32)
#define RTP_CAPS                                                               \
    "application/x-rtp, media = audio, encoding-name = MELWIRE, "              \
    "clock-rate = (int) [8000, 500000]"

#define SETTING (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS)

GType melwire_file_decoder_get_type(void);
GType melwire_file_encoder_get_type(void);
GType melwire_packet_decoder_get_type(void);
GType melwire_packet_encoder_get_type(void);
GType melwire_payloader_get_type(void);
GType melwire_depayloader_get_type(void);

/* element.c. A function that takes an element posts an error if it fails. */

void add_pad_templates(GstElementClass *class, const char *sink_caps,
                       const char *source_caps);
GstPad *add_pad(GstElement *element, const char *name);

/* Return whether `status`, from the library, is a success. */
bool check(GstElement *element, int status);

GParamSpec *model_property(void);
GParamSpec *bitrate_property(GParamFlags flags);

/* Return the model that `*name` names, which the object's lock guards, or else
 * the bundled one for `stream`. Free `*memory` when done with it. */
mlw_model *load_model(GstElement *element, char *const *name,
                      const mlw_stream *stream, void **memory);

void warn_of_losses(GstElement *element, mlw_losses losses, mlw_losses *told);

GstClockTime time_of(uint64_t samples, int sample_rate_hz);
uint64_t samples_in(GstClockTime time, int sample_rate_hz);

/* Return the caps of packets with this config, or NULL if it is none. */
GstCaps *packet_caps(mlw_bytes config);

/* Copy the config out of such caps, and return its size, or 0. */
size_t config_of(const GstCaps *caps, uint8_t config[MLW_MAX_CONFIG_BYTES]);

/* metadata.c */

/* Describe decoded audio, and give its channels' speakers in the stream's
 * order, which may not be GStreamer's. `tags` may be empty. */
void describe_audio(const mlw_stream *stream, mlw_bytes tags,
                    GstAudioInfo *info, GstAudioChannelPosition *speakers);

/* Give the speakers in a stream's order, for audio that is to be encoded.
 * Return false if a stream cannot name them. */
bool order_speakers(const GstAudioInfo *info,
                    GstAudioChannelPosition *speakers);

GstTagList *tag_list_of(mlw_bytes tags);

/* Return an array of `mlw_tag`, with the speakers if they are unusual. */
GArray *file_tags_of(const GstTagList *list, const GstAudioInfo *info);
