/* melwireenc: audio to a .mlw file. */
#include "plugin.h"

enum {
    MAX_ORDINARY_RATE_HZ = 48000
};

enum {
    MODEL = 1,
    BITRATE,
    QUALITY,
    PACKET_MS,
};

G_DECLARE_FINAL_TYPE(MelwireFileEncoder, melwire_file_encoder, MELWIRE,
                     FILE_ENCODER, GstElement)

struct _MelwireFileEncoder {
    GstElement element;
    GstPad *sink, *source;
    char *model_name;
    mlw_settings settings;

    GstAudioInfo info;
    GstTagList *upstream_tags;
    void *model_memory, *writer_memory;
    mlw_writer *writer;
    GByteArray *written; /* and not yet pushed */
    mlw_losses told;
};

G_DEFINE_TYPE_WITH_CODE(MelwireFileEncoder, melwire_file_encoder,
                        GST_TYPE_ELEMENT,
                        G_IMPLEMENT_INTERFACE(GST_TYPE_TAG_SETTER, NULL))

static void close_file(MelwireFileEncoder *self)
{
    g_clear_pointer(&self->model_memory, g_free);
    g_clear_pointer(&self->writer_memory, g_free);
    gst_clear_tag_list(&self->upstream_tags);
    g_byte_array_set_size(self->written, 0);
    self->writer = NULL;
    self->told = (mlw_losses){0};
}

static bool write_bytes(void *written, const void *bytes, size_t size)
{
    return g_byte_array_append(written, bytes, (guint)size);
}

static int write_header(MelwireFileEncoder *self, mlw_writer *writer)
{
    GstTagSetter *setter = GST_TAG_SETTER(self);
    g_autoptr(GstTagList) list = gst_tag_list_merge(
        gst_tag_setter_get_tag_list(setter), self->upstream_tags,
        gst_tag_setter_get_tag_merge_mode(setter));
    g_autoptr(GArray) tags = file_tags_of(list, &self->info);

    return mlw_writer_start(writer, write_bytes, self->written,
                            (mlw_tag *)tags->data, tags->len);
}

/* This waits for the first audio, since the tags come after the caps. */
static bool open_file(MelwireFileEncoder *self)
{
    GST_OBJECT_LOCK(self);
    mlw_settings settings = self->settings;
    GST_OBJECT_UNLOCK(self);

    mlw_model *model = load_model(&self->element, &self->model_name, NULL,
                                  &self->model_memory);

    if (!model)
        return false;

    settings.sample_rate_hz = self->info.rate;
    settings.channels = self->info.channels;
    settings.full_band = self->info.rate > MAX_ORDINARY_RATE_HZ;

    size_t size = mlw_writer_size(model, &settings);
    mlw_writer *writer;

    self->writer_memory = g_realloc(self->writer_memory, size);
    if (!check(&self->element, mlw_writer_setup(&writer, model, &settings, NULL,
                                                self->writer_memory, size)) ||
        !check(&self->element, write_header(self, writer)))
        return false;

    g_autoptr(GstCaps) caps = gst_caps_new_empty_simple(FILE_TYPE);
    GstSegment segment;

    gst_segment_init(&segment, GST_FORMAT_BYTES);
    gst_pad_set_caps(self->source, caps);
    gst_pad_push_event(self->source, gst_event_new_segment(&segment));
    self->writer = writer;
    return true;
}

static GstFlowReturn push_written(MelwireFileEncoder *self, int status)
{
    if (!check(&self->element, status))
        return GST_FLOW_ERROR;

    warn_of_losses(&self->element, mlw_writer_losses(self->writer),
                   &self->told);
    if (!self->written->len)
        return GST_FLOW_OK;

    gsize size;
    void *bytes = g_byte_array_steal(self->written, &size);

    return gst_pad_push(self->source, gst_buffer_new_wrapped(bytes, size));
}

static GstFlowReturn on_audio(G_GNUC_UNUSED GstPad *pad, GstObject *parent,
                              GstBuffer *given)
{
    MelwireFileEncoder *self = MELWIRE_FILE_ENCODER(parent);
    g_autoptr(GstBuffer) buffer = gst_buffer_make_writable(given);
    const GstAudioInfo *info = &self->info;
    GstAudioChannelPosition speakers[MLW_MAX_CHANNELS];
    GstMapInfo map;

    if (!info->rate)
        return GST_FLOW_NOT_NEGOTIATED;
    if (!self->writer && !open_file(self))
        return GST_FLOW_ERROR;

    if (order_speakers(info, speakers))
        gst_audio_buffer_reorder_channels(buffer, GST_AUDIO_FORMAT_F32,
                                          info->channels, info->position,
                                          speakers);

    gst_buffer_map(buffer, &map, GST_MAP_READ);
    int status =
        mlw_writer_push(self->writer, (float *)map.data, map.size / info->bpf);
    gst_buffer_unmap(buffer, &map);

    return push_written(self, status);
}

static bool take_caps(MelwireFileEncoder *self, GstEvent *event)
{
    GstCaps *caps;
    GstAudioInfo info;

    gst_event_parse_caps(event, &caps);
    if (!gst_audio_info_from_caps(&info, caps))
        return false;

    if (self->writer && !gst_audio_info_is_equal(&info, &self->info)) {
        GST_ELEMENT_ERROR(self, STREAM, FORMAT,
                          ("the audio's rate or channels changed, and a file "
                           "has one format; convert it to fixed caps first"),
                          (NULL));
        return false;
    }
    self->info = info;
    return true;
}

static void take_tags(MelwireFileEncoder *self, GstEvent *event)
{
    g_autoptr(GstTagList) earlier = self->upstream_tags;
    GstTagList *list;

    gst_event_parse_tag(event, &list);
    self->upstream_tags =
        gst_tag_list_merge(earlier, list, GST_TAG_MERGE_REPLACE);
}

static gboolean on_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    MelwireFileEncoder *self = MELWIRE_FILE_ENCODER(parent);
    bool is_taken = true;

    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
        is_taken = take_caps(self, event);
        break;
    case GST_EVENT_TAG:
        take_tags(self, event);
        break;
    case GST_EVENT_SEGMENT:
    case GST_EVENT_GAP:
        break;
    case GST_EVENT_EOS:
        if (self->writer || (self->info.rate && open_file(self)))
            push_written(self, mlw_writer_finish(self->writer));
        close_file(self);
        return gst_pad_event_default(pad, parent, event);
    case GST_EVENT_FLUSH_STOP:
        close_file(self); /* a file sink starts again too */
        return gst_pad_event_default(pad, parent, event);
    default:
        return gst_pad_event_default(pad, parent, event);
    }

    gst_event_unref(event);
    return is_taken;
}

static GstStateChangeReturn change_state(GstElement *element,
                                         GstStateChange change)
{
    MelwireFileEncoder *self = MELWIRE_FILE_ENCODER(element);
    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(melwire_file_encoder_parent_class)
            ->change_state(element, change);

    if (change == GST_STATE_CHANGE_PAUSED_TO_READY) {
        close_file(self);
        gst_audio_info_init(&self->info);
    }
    return result;
}

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    MelwireFileEncoder *self = MELWIRE_FILE_ENCODER(object);
    mlw_settings *settings = &self->settings;

    GST_OBJECT_LOCK(self);
    switch (id) {
    case MODEL:
        g_free(self->model_name);
        self->model_name = g_value_dup_string(value);
        break;
    case BITRATE:
        settings->bitrate_kbps = g_value_get_double(value);
        break;
    case QUALITY:
        settings->hold_quality = g_value_get_double(value) >= 0;
        settings->quality = MAX(g_value_get_double(value), 0);
        break;
    case PACKET_MS:
        settings->packet_ms = g_value_get_int(value);
    }
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    MelwireFileEncoder *self = MELWIRE_FILE_ENCODER(object);
    const mlw_settings *settings = &self->settings;

    GST_OBJECT_LOCK(self);
    switch (id) {
    case MODEL:
        g_value_set_string(value, self->model_name);
        break;
    case BITRATE:
        g_value_set_double(value, settings->bitrate_kbps);
        break;
    case QUALITY:
        g_value_set_double(value,
                           settings->hold_quality ? settings->quality : -1);
        break;
    case PACKET_MS:
        g_value_set_int(value, settings->packet_ms);
    }
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    MelwireFileEncoder *self = MELWIRE_FILE_ENCODER(object);

    g_byte_array_unref(self->written);
    g_free(self->model_name);
    G_OBJECT_CLASS(melwire_file_encoder_parent_class)->finalize(object);
}

static void melwire_file_encoder_init(MelwireFileEncoder *self)
{
    self->sink = add_pad(&self->element, "sink");
    gst_pad_set_chain_function(self->sink, on_audio);
    gst_pad_set_event_function(self->sink, on_event);
    GST_PAD_SET_ACCEPT_TEMPLATE(self->sink);

    self->source = add_pad(&self->element, "src");
    self->settings.packet_ms = 1000;
    self->written = g_byte_array_new();
}

static void melwire_file_encoder_class_init(MelwireFileEncoderClass *class)
{
    GObjectClass *object = G_OBJECT_CLASS(class);
    GstElementClass *element = GST_ELEMENT_CLASS(class);
    GParamFlags flags = SETTING | GST_PARAM_MUTABLE_READY;

    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    element->change_state = change_state;

    g_object_class_install_property(object, MODEL, model_property());
    g_object_class_install_property(object, BITRATE, bitrate_property(flags));
    g_object_class_install_property(
        object, QUALITY,
        g_param_spec_double("quality", "Quality",
                            "0 to 10, in place of a bitrate; -1 for none", -1,
                            10, -1, flags));
    g_object_class_install_property(
        object, PACKET_MS,
        g_param_spec_int("packet-ms", "Packet length", "A multiple of 20", 20,
                         1000, 1000, flags));

    add_pad_templates(element, RAW_CAPS, FILE_TYPE);
    gst_element_class_set_static_metadata(element, "Melwire file encoder",
                                          "Codec/Encoder/Audio",
                                          "Encodes a .mlw file", AUTHOR);
}
