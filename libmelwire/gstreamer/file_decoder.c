/* melwiredec: a .mlw file to audio.
 *
 * Where the source allows it, a task pulls the bytes that the library's reader
 * asks for, and the file has a duration and can seek. Otherwise the bytes are
 * pushed, and the reader waits whenever it has used them up. */
#include <gst/base/gstadapter.h>
#include <inttypes.h>

#include "plugin.h"

enum {
    BUFFERS_PER_S = 10,
    REPEAT_ERROR_US = 250000,
};

enum {
    MODEL = 1,
    MAX_PEAK,
};

G_DECLARE_FINAL_TYPE(MelwireFileDecoder, melwire_file_decoder, MELWIRE,
                     FILE_DECODER, GstElement)

struct _MelwireFileDecoder {
    GstElement element;
    GstPad *sink, *source;
    char *model_name;
    float max_peak;

    GstAdapter *pushed;
    uint64_t pushed_offset; /* of its first byte */
    bool has_all;
    GstFlowReturn read_flow; /* why the reader had to wait */

    void *reader_memory, *model_memory, *decoder_memory;
    mlw_reader *reader;
    mlw_header header;
    bool is_open, told_of_clipping;
    GstAudioChannelPosition speakers[MLW_MAX_CHANNELS];

    /* Queries read these, so they are written under the object's lock. */
    GstAudioInfo info;
    GstSegment segment;

    bool must_seek, must_announce;
    guint32 seek_number;
    uint64_t position;
};

G_DEFINE_TYPE(MelwireFileDecoder, melwire_file_decoder, GST_TYPE_ELEMENT)

static bool is_pulling(const MelwireFileDecoder *self)
{
    return GST_PAD_MODE(self->sink) == GST_PAD_MODE_PULL;
}

static ptrdiff_t pull_bytes(void *context, uint64_t offset, void *bytes,
                            size_t size)
{
    MelwireFileDecoder *self = context;
    g_autoptr(GstBuffer) buffer = NULL;

    self->read_flow =
        gst_pad_pull_range(self->sink, offset, (guint)size, &buffer);
    if (self->read_flow == GST_FLOW_OK)
        return (ptrdiff_t)gst_buffer_extract(buffer, 0, bytes, size);
    return self->read_flow == GST_FLOW_EOS ? 0 : MLW_ERROR_WAIT;
}

static ptrdiff_t take_pushed_bytes(void *context, uint64_t offset, void *bytes,
                                   size_t size)
{
    MelwireFileDecoder *self = context;
    size_t held = gst_adapter_available(self->pushed);
    size_t passed = MIN(offset - self->pushed_offset, held);

    gst_adapter_flush(self->pushed, passed);
    self->pushed_offset += passed;
    self->read_flow = GST_FLOW_CUSTOM_SUCCESS;
    if (passed == held)
        return self->has_all ? 0 : MLW_ERROR_WAIT;

    size = MIN(size, held - passed);
    gst_adapter_copy(self->pushed, bytes, 0, size);
    return (ptrdiff_t)size;
}

static void report(void *context, const mlw_damage *damage)
{
    MelwireFileDecoder *self = context;
    double from_s = (double)damage->first_sample / self->info.rate;
    double to_s = from_s + (double)damage->samples / self->info.rate;
    g_autofree char *span =
        g_strdup_printf("; %.3f to %.3f s is concealed", from_s, to_s);

    GST_ELEMENT_WARNING_WITH_DETAILS(
        self, STREAM, DECODE,
        ("at byte %" PRIu64 ", %s%s", damage->offset, damage->reason,
         damage->samples ? span : ""),
        (NULL),
        ("offset", G_TYPE_UINT64, damage->offset, "size", G_TYPE_UINT64,
         damage->size, "first-sample", G_TYPE_UINT64, damage->first_sample,
         "samples", G_TYPE_UINT64, damage->samples, "reason", G_TYPE_STRING,
         damage->reason, NULL));
}

static GstFlowReturn flow_of(MelwireFileDecoder *self, int status)
{
    if (status == MLW_ERROR_WAIT)
        return self->read_flow;
    return check(&self->element, status) ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static void close_file(MelwireFileDecoder *self)
{
    g_clear_pointer(&self->reader_memory, g_free);
    g_clear_pointer(&self->model_memory, g_free);
    g_clear_pointer(&self->decoder_memory, g_free);
    gst_adapter_clear(self->pushed);
    self->reader = NULL;
    self->pushed_offset = self->position = 0;
    self->has_all = self->is_open = self->told_of_clipping = false;
    self->must_seek = false;
    self->must_announce = true;
    self->seek_number = GST_SEQNUM_INVALID;

    GST_OBJECT_LOCK(self);
    gst_audio_info_init(&self->info);
    gst_segment_init(&self->segment, GST_FORMAT_TIME);
    GST_OBJECT_UNLOCK(self);
}

static int read_header(MelwireFileDecoder *self)
{
    mlw_source source = {is_pulling(self) ? pull_bytes : take_pushed_bytes,
                         report, self};

    if (!self->reader) {
        self->reader_memory = g_malloc(mlw_reader_size());
        mlw_reader_setup(&self->reader, &source, self->reader_memory,
                         mlw_reader_size());
    }
    return mlw_reader_header(self->reader, &self->header);
}

static bool set_up_decoder(MelwireFileDecoder *self)
{
    mlw_model *model = load_model(&self->element, &self->model_name,
                                  &self->header.stream, &self->model_memory);

    if (!model)
        return false;

    size_t size = mlw_reader_decoder_size(self->reader, model);

    self->decoder_memory = g_realloc(self->decoder_memory, size);
    return check(&self->element,
                 mlw_reader_decoder_setup(self->reader, model, self->max_peak,
                                          NULL, self->decoder_memory, size));
}

/* A file that cannot be measured plays up to its fault, with no duration. */
static GstFlowReturn open_file(MelwireFileDecoder *self)
{
    GstFlowReturn flow = flow_of(self, read_header(self));
    uint64_t length = 0;

    if (flow != GST_FLOW_OK)
        return flow;

    int status = is_pulling(self) ? mlw_reader_length(self->reader, &length)
                                  : MLW_ERROR_POSITION;

    if (status == MLW_ERROR_WAIT)
        return self->read_flow;
    if (!set_up_decoder(self))
        return GST_FLOW_ERROR;

    GST_OBJECT_LOCK(self);
    describe_audio(&self->header.stream, self->header.tags, &self->info,
                   self->speakers);
    if (!status)
        self->segment.duration = time_of(length, self->info.rate);
    GST_OBJECT_UNLOCK(self);

    self->is_open = true;
    return GST_FLOW_OK;
}

static void push_numbered(MelwireFileDecoder *self, GstEvent *event)
{
    if (self->seek_number != GST_SEQNUM_INVALID)
        gst_event_set_seqnum(event, self->seek_number);
    gst_pad_push_event(self->source, event);
}

static void start_stream(MelwireFileDecoder *self)
{
    g_autoptr(GstEvent) earlier =
        gst_pad_get_sticky_event(self->source, GST_EVENT_STREAM_START, 0);

    if (earlier)
        return;

    g_autofree char *id =
        gst_pad_create_stream_id(self->source, &self->element, NULL);
    GstEvent *event = gst_event_new_stream_start(id);

    gst_event_set_group_id(event, gst_util_group_id_next());
    gst_pad_push_event(self->source, event);
}

/* Say what follows, at the start and after each seek. */
static void announce(MelwireFileDecoder *self)
{
    g_autoptr(GstCaps) caps = gst_audio_info_to_caps(&self->info);

    start_stream(self);
    gst_pad_set_caps(self->source, caps);
    push_numbered(self, gst_event_new_segment(&self->segment));
    gst_pad_push_event(self->source,
                       gst_event_new_tag(tag_list_of(self->header.tags)));
}

static GstFlowReturn push_audio(MelwireFileDecoder *self, GstBuffer *buffer,
                                int samples)
{
    const GstAudioInfo *info = &self->info;
    GstClockTime end = time_of(self->position + (unsigned)samples, info->rate);

    gst_buffer_set_size(buffer, samples * info->bpf);
    if (self->speakers[0] >= 0)
        gst_audio_buffer_reorder_channels(buffer, GST_AUDIO_FORMAT_F32,
                                          info->channels, self->speakers,
                                          info->position);

    GST_BUFFER_PTS(buffer) = time_of(self->position, info->rate);
    GST_BUFFER_DURATION(buffer) = end - GST_BUFFER_PTS(buffer);
    GST_BUFFER_OFFSET(buffer) = self->position;
    GST_BUFFER_OFFSET_END(buffer) = self->position += (unsigned)samples;
    if (self->must_announce)
        GST_BUFFER_FLAG_SET(buffer, GST_BUFFER_FLAG_DISCONT);
    self->must_announce = false;

    GST_OBJECT_LOCK(self);
    self->segment.position = end;
    GST_OBJECT_UNLOCK(self);

    if (mlw_reader_clipped_samples(self->reader) && !self->told_of_clipping) {
        GST_ELEMENT_WARNING(
            self, STREAM, DECODE,
            ("samples were cut back to %g; raise max-peak", self->max_peak),
            (NULL));
        self->told_of_clipping = true;
    }
    return gst_pad_push(self->source, buffer);
}

static GstFlowReturn decode(MelwireFileDecoder *self)
{
    int rate_hz = self->info.rate;
    uint64_t wanted = (unsigned)rate_hz / BUFFERS_PER_S;

    if (GST_CLOCK_TIME_IS_VALID(self->segment.stop)) {
        uint64_t stop = samples_in(self->segment.stop, rate_hz);

        if (stop <= self->position)
            return GST_FLOW_EOS;
        wanted = MIN(wanted, stop - self->position);
    }

    g_autoptr(GstBuffer) buffer =
        gst_buffer_new_allocate(NULL, wanted * self->info.bpf, NULL);
    GstMapInfo map;

    gst_buffer_map(buffer, &map, GST_MAP_WRITE);
    int samples = mlw_reader_read(self->reader, (float *)map.data, (int)wanted);
    gst_buffer_unmap(buffer, &map);

    if (samples <= 0)
        return samples ? flow_of(self, samples) : GST_FLOW_EOS;
    return push_audio(self, g_steal_pointer(&buffer), samples);
}

static GstFlowReturn take_step(MelwireFileDecoder *self)
{
    GstFlowReturn flow = self->is_open ? GST_FLOW_OK : open_file(self);

    if (flow != GST_FLOW_OK)
        return flow;
    if (self->must_announce)
        announce(self);

    if (self->must_seek) {
        self->position = samples_in(self->segment.position, self->info.rate);

        int status = mlw_reader_seek(self->reader, self->position);

        if (status)
            return status == MLW_ERROR_POSITION ? GST_FLOW_EOS
                                                : flow_of(self, status);
        self->must_seek = false;
    }
    return decode(self);
}

static void pull(void *context)
{
    MelwireFileDecoder *self = context;
    GstFlowReturn flow = take_step(self);

    /* decodebin drops an error that comes while it is still linking, and would
     * then wait for ever. So one that has not stopped the pipeline is repeated.
     */
    if (flow == GST_FLOW_ERROR && !self->is_open) {
        g_usleep(REPEAT_ERROR_US);
        flow = GST_PAD_IS_FLUSHING(self->source) ? GST_FLOW_FLUSHING
                                                 : take_step(self);
    }
    if (flow == GST_FLOW_OK)
        return;

    gst_pad_pause_task(self->sink);
    if (flow == GST_FLOW_FLUSHING)
        return;

    if (flow == GST_FLOW_EOS &&
        self->segment.flags & GST_SEGMENT_FLAG_SEGMENT) {
        gint64 end = (gint64)self->segment.position;
        GstMessage *done = gst_message_new_segment_done(GST_OBJECT(self),
                                                        GST_FORMAT_TIME, end);

        gst_message_set_seqnum(done, self->seek_number);
        gst_element_post_message(&self->element, done);
        push_numbered(self, gst_event_new_segment_done(GST_FORMAT_TIME, end));
        return;
    }

    if (flow != GST_FLOW_EOS && flow != GST_FLOW_ERROR)
        GST_ELEMENT_FLOW_ERROR(self, flow);
    if (self->is_open)
        push_numbered(self, gst_event_new_eos());
}

static GstFlowReturn decode_pushed(MelwireFileDecoder *self)
{
    GstFlowReturn flow;

    do
        flow = take_step(self);
    while (flow == GST_FLOW_OK);
    return flow == GST_FLOW_CUSTOM_SUCCESS ? GST_FLOW_OK : flow;
}

static GstFlowReturn on_bytes(G_GNUC_UNUSED GstPad *pad, GstObject *parent,
                              GstBuffer *buffer)
{
    MelwireFileDecoder *self = MELWIRE_FILE_DECODER(parent);

    gst_adapter_push(self->pushed, buffer);
    return decode_pushed(self);
}

static void finish_pushed(MelwireFileDecoder *self)
{
    self->has_all = true;

    GstFlowReturn flow = decode_pushed(self);

    if (flow == GST_FLOW_NOT_LINKED || flow == GST_FLOW_NOT_NEGOTIATED)
        GST_ELEMENT_FLOW_ERROR(self, flow);
}

static gboolean on_sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    MelwireFileDecoder *self = MELWIRE_FILE_DECODER(parent);
    GstEventType type = GST_EVENT_TYPE(event);
    bool starts_anew =
        type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START;

    if (type == GST_EVENT_CAPS || type == GST_EVENT_SEGMENT ||
        is_pulling(self)) {
        gst_event_unref(event);
        return TRUE;
    }

    if (type == GST_EVENT_EOS)
        finish_pushed(self);
    else if (starts_anew && (self->has_all || type == GST_EVENT_FLUSH_STOP))
        close_file(self);
    return gst_pad_event_default(pad, parent, event);
}

static gboolean activate(GstPad *pad, G_GNUC_UNUSED GstObject *parent)
{
    g_autoptr(GstQuery) query = gst_query_new_scheduling();
    bool can_pull = gst_pad_peer_query(pad, query) &&
                    gst_query_has_scheduling_mode_with_flags(
                        query, GST_PAD_MODE_PULL, GST_SCHEDULING_FLAG_SEEKABLE);

    return gst_pad_activate_mode(
        pad, can_pull ? GST_PAD_MODE_PULL : GST_PAD_MODE_PUSH, TRUE);
}

static gboolean activate_mode(GstPad *pad, GstObject *parent, GstPadMode mode,
                              gboolean is_active)
{
    if (mode != GST_PAD_MODE_PULL)
        return TRUE;
    return is_active ? gst_pad_start_task(pad, pull, parent, NULL)
                     : gst_pad_stop_task(pad);
}

/* Between times and samples. -1 stands for none in both. */
static bool convert(MelwireFileDecoder *self, GstFormat from, GstFormat to,
                    gint64 *value)
{
    GST_OBJECT_LOCK(self);
    int rate_hz = self->info.rate;
    GST_OBJECT_UNLOCK(self);

    if (from == to || *value == -1)
        return true;
    if (!rate_hz || *value < 0)
        return false;

    if (from == GST_FORMAT_TIME && to == GST_FORMAT_DEFAULT)
        *value = (gint64)samples_in((GstClockTime)*value, rate_hz);
    else if (from == GST_FORMAT_DEFAULT && to == GST_FORMAT_TIME)
        *value = (gint64)time_of((uint64_t)*value, rate_hz);
    else
        return false;
    return true;
}

static bool seek(MelwireFileDecoder *self, GstEvent *event)
{
    double speed;
    GstFormat format;
    GstSeekFlags flags;
    GstSeekType start_type, stop_type;
    gint64 start, stop;

    gst_event_parse_seek(event, &speed, &format, &flags, &start_type, &start,
                         &stop_type, &stop);
    if (!is_pulling(self) || speed <= 0 ||
        flags & GST_SEEK_FLAG_INSTANT_RATE_CHANGE ||
        !convert(self, format, GST_FORMAT_TIME, &start) ||
        !convert(self, format, GST_FORMAT_TIME, &stop))
        return false;

    GstEvent *flush =
        flags & GST_SEEK_FLAG_FLUSH ? gst_event_new_flush_start() : NULL;

    if (flush) {
        gst_event_set_seqnum(flush, gst_event_get_seqnum(event));
        gst_pad_push_event(self->source, flush);
    }
    gst_pad_pause_task(self->sink);

    GST_PAD_STREAM_LOCK(self->sink);
    GST_OBJECT_LOCK(self);
    bool is_valid = gst_segment_do_seek(&self->segment, speed, GST_FORMAT_TIME,
                                        flags, start_type, (guint64)start,
                                        stop_type, (guint64)stop, NULL);
    GST_OBJECT_UNLOCK(self);

    self->seek_number = gst_event_get_seqnum(event);
    self->must_seek = self->must_announce = true;
    if (flush)
        push_numbered(self, gst_event_new_flush_stop(TRUE));
    gst_pad_start_task(self->sink, pull, self, NULL);
    GST_PAD_STREAM_UNLOCK(self->sink);
    return is_valid;
}

static gboolean on_source_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK)
        return gst_pad_event_default(pad, parent, event);

    bool done = seek(MELWIRE_FILE_DECODER(parent), event);

    gst_event_unref(event);
    return done;
}

static gboolean on_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    MelwireFileDecoder *self = MELWIRE_FILE_DECODER(parent);
    GstFormat format;

    GST_OBJECT_LOCK(self);
    gint64 duration = (gint64)self->segment.duration;
    gint64 position = (gint64)self->segment.position;
    GST_OBJECT_UNLOCK(self);

    switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_DURATION:
        gst_query_parse_duration(query, &format, NULL);
        if (duration < 0 || !convert(self, GST_FORMAT_TIME, format, &duration))
            return FALSE;
        gst_query_set_duration(query, format, duration);
        return TRUE;

    case GST_QUERY_POSITION:
        gst_query_parse_position(query, &format, NULL);
        if (!convert(self, GST_FORMAT_TIME, format, &position))
            return FALSE;
        gst_query_set_position(query, format, position);
        return TRUE;

    case GST_QUERY_SEEKING:
        gst_query_parse_seeking(query, &format, NULL, NULL, NULL);
        bool can_seek = convert(self, GST_FORMAT_TIME, format, &duration);

        gst_query_set_seeking(query, format, can_seek && is_pulling(self), 0,
                              can_seek ? duration : -1);
        return TRUE;

    default:
        return gst_pad_query_default(pad, parent, query);
    }
}

static GstStateChangeReturn change_state(GstElement *element,
                                         GstStateChange change)
{
    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(melwire_file_decoder_parent_class)
            ->change_state(element, change);

    if (change == GST_STATE_CHANGE_PAUSED_TO_READY)
        close_file(MELWIRE_FILE_DECODER(element));
    return result;
}

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    MelwireFileDecoder *self = MELWIRE_FILE_DECODER(object);

    GST_OBJECT_LOCK(self);
    if (id == MODEL) {
        g_free(self->model_name);
        self->model_name = g_value_dup_string(value);
    } else {
        self->max_peak = g_value_get_float(value);
    }
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    MelwireFileDecoder *self = MELWIRE_FILE_DECODER(object);

    GST_OBJECT_LOCK(self);
    if (id == MODEL)
        g_value_set_string(value, self->model_name);
    else
        g_value_set_float(value, self->max_peak);
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    MelwireFileDecoder *self = MELWIRE_FILE_DECODER(object);

    g_object_unref(self->pushed);
    g_free(self->model_name);
    G_OBJECT_CLASS(melwire_file_decoder_parent_class)->finalize(object);
}

static void melwire_file_decoder_init(MelwireFileDecoder *self)
{
    self->sink = add_pad(&self->element, "sink");
    gst_pad_set_activate_function(self->sink, activate);
    gst_pad_set_activatemode_function(self->sink, activate_mode);
    gst_pad_set_chain_function(self->sink, on_bytes);
    gst_pad_set_event_function(self->sink, on_sink_event);

    self->source = add_pad(&self->element, "src");
    gst_pad_set_event_function(self->source, on_source_event);
    gst_pad_set_query_function(self->source, on_query);

    self->max_peak = MLW_MAX_PEAK;
    self->pushed = gst_adapter_new();
    close_file(self);
}

static void melwire_file_decoder_class_init(MelwireFileDecoderClass *class)
{
    GObjectClass *object = G_OBJECT_CLASS(class);
    GstElementClass *element = GST_ELEMENT_CLASS(class);

    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    element->change_state = change_state;

    g_object_class_install_property(object, MODEL, model_property());
    g_object_class_install_property(
        object, MAX_PEAK,
        g_param_spec_float("max-peak", "Highest peak",
                           "No sample is beyond this; full scale is 1",
                           G_MINFLOAT, G_MAXFLOAT, MLW_MAX_PEAK,
                           SETTING | GST_PARAM_MUTABLE_READY));

    /* playbin3 puts a "Decoder" behind a queue, where it could not seek. */
    add_pad_templates(element, FILE_TYPE, RAW_CAPS);
    gst_element_class_set_static_metadata(element, "Melwire file decoder",
                                          "Codec/Demuxer/Audio",
                                          "Decodes a .mlw file", AUTHOR);
}
