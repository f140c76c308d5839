/* melwirepacketenc: audio to the raw packets of a call. */
#include "plugin.h"

enum {
    MODEL = 1,
    BITRATE,
    PACKET_MS,
    MAX_BYTES,
    REDUNDANCY,
    DTX,
    CBR,
    FULL_BAND,
};

G_DECLARE_FINAL_TYPE(MelwirePacketEncoder, melwire_packet_encoder, MELWIRE,
                     PACKET_ENCODER, GstAudioEncoder)

struct _MelwirePacketEncoder {
    GstAudioEncoder base;

    /* The properties, under the object's lock. */
    char *model_name;
    mlw_settings wanted;
    bool has_changed;

    mlw_settings first; /* that made the config */
    mlw_settings used;
    void *model_memory, *encoder_memory;
    mlw_model *model;
    mlw_packet_encoder *encoder;
    int packet_samples;
    mlw_losses told;
};

G_DEFINE_TYPE(MelwirePacketEncoder, melwire_packet_encoder,
              GST_TYPE_AUDIO_ENCODER)

/* Return whether the properties have changed since the last call. */
static bool take_wanted(MelwirePacketEncoder *self, mlw_settings *settings)
{
    GST_OBJECT_LOCK(self);
    bool has_changed = self->has_changed;

    *settings = self->wanted;
    self->has_changed = false;
    GST_OBJECT_UNLOCK(self);

    return has_changed;
}

static int apply(MelwirePacketEncoder *self, const mlw_settings *settings)
{
    mlw_packet_limits limits =
        mlw_packet_encoder_limits(self->encoder, settings->redundancy);
    int status = mlw_packet_encoder_set(
        self->encoder,
        settings->bitrate_kbps ? settings->bitrate_kbps
                               : limits.bitrates.default_kbps,
        settings->redundancy, settings->max_bytes);

    if (!status)
        self->used = *settings;
    return status;
}

/* A call outlives a wrong value. */
static void follow_properties(MelwirePacketEncoder *self)
{
    mlw_settings wanted;
    int status = take_wanted(self, &wanted) ? apply(self, &wanted) : MLW_OK;

    if (status)
        GST_ELEMENT_WARNING(
            self, LIBRARY, SETTINGS,
            ("the change is not made: %s", mlw_status_text(status)), (NULL));
}

/* The config stays the same, whatever has changed in mid-call. */
static int restart(MelwirePacketEncoder *self)
{
    size_t size = mlw_packet_encoder_size(self->model, &self->first);

    self->encoder = NULL;
    self->encoder_memory = g_realloc(self->encoder_memory, size);

    int status =
        mlw_packet_encoder_setup(&self->encoder, self->model, &self->first,
                                 NULL, self->encoder_memory, size);
    bool is_as_first = self->used.bitrate_kbps == self->first.bitrate_kbps &&
                       self->used.redundancy == self->first.redundancy &&
                       self->used.max_bytes == self->first.max_bytes;

    return status || is_as_first ? status : apply(self, &self->used);
}

static gboolean set_format(GstAudioEncoder *base, GstAudioInfo *info)
{
    MelwirePacketEncoder *self = MELWIRE_PACKET_ENCODER(base);
    GstElement *element = GST_ELEMENT(base);

    take_wanted(self, &self->first);
    self->first.sample_rate_hz = info->rate;
    self->first.channels = info->channels;
    self->used = self->first;

    self->encoder = NULL;
    self->model =
        load_model(element, &self->model_name, NULL, &self->model_memory);
    if (!self->model || !check(element, restart(self)))
        return FALSE;

    mlw_bytes config = mlw_packet_encoder_config(self->encoder);
    g_autoptr(GstCaps) caps = packet_caps(config);
    mlw_stream stream;

    mlw_parse_config(config, &stream);
    self->packet_samples = stream.packet_frames * stream.frame_samples;

    GstClockTime latency = time_of((unsigned)self->packet_samples, info->rate);

    gst_audio_encoder_set_frame_samples_min(base, self->packet_samples);
    gst_audio_encoder_set_frame_samples_max(base, self->packet_samples);
    gst_audio_encoder_set_frame_max(base, 1);
    gst_audio_encoder_set_latency(base, latency, latency);
    return gst_audio_encoder_set_output_format(base, caps);
}

static GstFlowReturn push(MelwirePacketEncoder *self, mlw_bytes packet)
{
    warn_of_losses(GST_ELEMENT(self), mlw_packet_encoder_losses(self->encoder),
                   &self->told);
    return gst_audio_encoder_finish_frame(
        &self->base, gst_buffer_new_memdup(packet.data, packet.size),
        self->packet_samples);
}

static GstFlowReturn drain(MelwirePacketEncoder *self)
{
    GstFlowReturn flow = GST_FLOW_OK;
    mlw_bytes packet;

    while (flow == GST_FLOW_OK &&
           mlw_packet_encoder_flush(self->encoder, &packet) > 0)
        flow = push(self, packet);
    return check(GST_ELEMENT(self), restart(self)) ? flow : GST_FLOW_ERROR;
}

/* The base class gives a packet's worth, or less or nothing at an end. */
static GstFlowReturn handle_frame(GstAudioEncoder *base, GstBuffer *buffer)
{
    MelwirePacketEncoder *self = MELWIRE_PACKET_ENCODER(base);
    mlw_bytes packet;
    GstMapInfo map;

    if (!self->encoder)
        return GST_FLOW_NOT_NEGOTIATED;
    if (!buffer)
        return drain(self);

    follow_properties(self);

    gst_buffer_map(buffer, &map, GST_MAP_READ);
    int status = mlw_packet_encode(
        self->encoder, (float *)map.data,
        map.size / sizeof(float) / (unsigned)self->first.channels, &packet);
    gst_buffer_unmap(buffer, &map);

    if (!check(GST_ELEMENT(self), status))
        return GST_FLOW_ERROR;
    return packet.size ? push(self, packet) : drain(self);
}

static gboolean stop(GstAudioEncoder *base)
{
    MelwirePacketEncoder *self = MELWIRE_PACKET_ENCODER(base);

    g_clear_pointer(&self->model_memory, g_free);
    g_clear_pointer(&self->encoder_memory, g_free);
    self->encoder = NULL;
    self->told = (mlw_losses){0};
    return TRUE;
}

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    MelwirePacketEncoder *self = MELWIRE_PACKET_ENCODER(object);
    mlw_settings *wanted = &self->wanted;

    GST_OBJECT_LOCK(self);
    self->has_changed = true;
    switch (id) {
    case MODEL:
        g_free(self->model_name);
        self->model_name = g_value_dup_string(value);
        break;
    case BITRATE:
        wanted->bitrate_kbps = g_value_get_double(value);
        break;
    case PACKET_MS:
        wanted->packet_ms = g_value_get_int(value);
        break;
    case MAX_BYTES:
        wanted->max_bytes = g_value_get_int(value);
        break;
    case REDUNDANCY:
        wanted->redundancy = g_value_get_int(value);
        break;
    case DTX:
        wanted->dtx = g_value_get_boolean(value);
        break;
    case CBR:
        wanted->cbr = g_value_get_boolean(value);
        break;
    case FULL_BAND:
        wanted->full_band = g_value_get_boolean(value);
    }
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    MelwirePacketEncoder *self = MELWIRE_PACKET_ENCODER(object);
    const mlw_settings *wanted = &self->wanted;

    GST_OBJECT_LOCK(self);
    switch (id) {
    case MODEL:
        g_value_set_string(value, self->model_name);
        break;
    case BITRATE:
        g_value_set_double(value, wanted->bitrate_kbps);
        break;
    case PACKET_MS:
        g_value_set_int(value, wanted->packet_ms);
        break;
    case MAX_BYTES:
        g_value_set_int(value, wanted->max_bytes);
        break;
    case REDUNDANCY:
        g_value_set_int(value, wanted->redundancy);
        break;
    case DTX:
        g_value_set_boolean(value, wanted->dtx);
        break;
    case CBR:
        g_value_set_boolean(value, wanted->cbr);
        break;
    case FULL_BAND:
        g_value_set_boolean(value, wanted->full_band);
    }
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    g_free(MELWIRE_PACKET_ENCODER(object)->model_name);
    G_OBJECT_CLASS(melwire_packet_encoder_parent_class)->finalize(object);
}

static void melwire_packet_encoder_init(MelwirePacketEncoder *self)
{
    self->wanted.packet_ms = 20;
    GST_PAD_SET_ACCEPT_TEMPLATE(GST_AUDIO_ENCODER_SINK_PAD(self));
}

static void install_properties(GObjectClass *object)
{
    GParamFlags fixed = SETTING | GST_PARAM_MUTABLE_READY;
    GParamFlags live = SETTING | GST_PARAM_MUTABLE_PLAYING;
    GParamSpec *specs[] = {
        [MODEL] = model_property(),
        [BITRATE] = bitrate_property(live),
        [PACKET_MS] =
            g_param_spec_int("packet-ms", "Packet length",
                             "10, or a multiple of 20", 10, 1000, 20, fixed),
        [MAX_BYTES] = g_param_spec_int("max-bytes", "Largest packet",
                                       "No packet is longer; 0 for no limit", 0,
                                       G_MAXINT, 0, live),
        [REDUNDANCY] =
            g_param_spec_int("redundancy", "Redundancy",
                             "How many earlier packets each one has a copy of",
                             0, MLW_MAX_REDUNDANCY, 0, live),
        [DTX] = g_param_spec_boolean("dtx", "Discontinuous transmission",
                                     "In an idle room, send next to nothing",
                                     FALSE, fixed),
        [CBR] = g_param_spec_boolean("cbr", "Constant bitrate",
                                     "Make every packet the same size", FALSE,
                                     fixed),
        [FULL_BAND] = g_param_spec_boolean(
            "full-band", "Full band", "Keep sound above 20 kHz", FALSE, fixed),
    };

    for (guint id = MODEL; id < G_N_ELEMENTS(specs); id++)
        g_object_class_install_property(object, id, specs[id]);
}

static void melwire_packet_encoder_class_init(MelwirePacketEncoderClass *class)
{
    GObjectClass *object = G_OBJECT_CLASS(class);
    GstElementClass *element = GST_ELEMENT_CLASS(class);
    GstAudioEncoderClass *base = GST_AUDIO_ENCODER_CLASS(class);

    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    base->set_format = set_format;
    base->handle_frame = handle_frame;
    base->stop = stop;

    install_properties(object);
    add_pad_templates(element, RAW_CAPS, PACKETS_CAPS);
    gst_element_class_set_static_metadata(
        element, "Melwire packet encoder", "Codec/Encoder/Audio",
        "Encodes the raw packets of a call", AUTHOR);
}
