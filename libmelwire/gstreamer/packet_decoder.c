/* melwirepacketdec: the raw packets of a call to audio.
 *
 * Time is a row of slots, each a packet long, and the library stands in for
 * every slot that has no packet. A slot is known to be empty from a gap event,
 * which is how a jitter buffer reports a loss, or from the next packet's time.
 *
 * Standing in is put off until that next packet, which may hold a copy. A live
 * sink cannot wait so long, least of all through an idle room's silence, so the
 * clock fills those slots as they fall due. If a packet then comes for a slot
 * that is already played, it is played late and whole, and the delay is made up
 * in the next slots that are empty. */
#include "plugin.h"

#define MAX_FILLED (10 * GST_SECOND) /* after that, the sender has gone */

/* After a stall, packets that have queued up must get in ahead of the clock. */
#define LEAST_PAUSE (2 * GST_MSECOND)

enum {
    DEFAULT_WAIT_MS = 5
};

enum {
    MODEL = 1,
    WAIT_MS,
};

G_DECLARE_FINAL_TYPE(MelwirePacketDecoder, melwire_packet_decoder, MELWIRE,
                     PACKET_DECODER, GstElement)

struct _MelwirePacketDecoder {
    GstElement element;
    GstPad *sink, *source;

    /* Under the object's lock. */
    char *model_name;
    int wait_ms;
    GstClockTime upstream_latency; /* none unless the source is live */

    /* Under the sink pad's stream lock. */
    void *model_memory, *decoder_memory;
    mlw_packet_decoder *decoder;
    GstAudioInfo info;
    size_t slot_bytes;
    GstClockTimeDiff slot;
    GstSegment segment;
    GstClockID alarm;
    GstClockTime alarm_time;
    bool told_of_damage, told_of_clipping;

    GstClockTime due; /* the next slot, by the packets' times */
    GstClockTime gap_end;
    gint64 filled_slots; /* since the last packet */
    gint64 late_slots;   /* by which the output is behind the packets' times */
};

G_DEFINE_TYPE(MelwirePacketDecoder, melwire_packet_decoder, GST_TYPE_ELEMENT)

static void cancel_alarm(MelwirePacketDecoder *self)
{
    if (self->alarm)
        gst_clock_id_unschedule(self->alarm);
    g_clear_pointer(&self->alarm, gst_clock_id_unref);
}

static void forget_time(MelwirePacketDecoder *self)
{
    cancel_alarm(self);
    self->due = self->gap_end = GST_CLOCK_TIME_NONE;
    self->filled_slots = self->late_slots = 0;
}

/* Return how many slots lie from the next one up to `time`. */
static gint64 slots_until(const MelwirePacketDecoder *self, GstClockTime time)
{
    if (!GST_CLOCK_TIME_IS_VALID(time) || !GST_CLOCK_TIME_IS_VALID(self->due))
        return 0;

    GstClockTimeDiff span = GST_CLOCK_DIFF(self->due, time);

    return (span + (span < 0 ? -self->slot : self->slot) / 2) / self->slot;
}

/* Each kind is told once, or a call could fill the bus. */
static void warn_of(MelwirePacketDecoder *self, int outcome)
{
    if (outcome == MLW_DAMAGED && !self->told_of_damage)
        GST_ELEMENT_WARNING(self, STREAM, DECODE,
                            ("bytes that cannot be a packet are concealed; "
                             "check that the config is the sender's"),
                            (NULL));
    if (outcome == MLW_CLIPPED && !self->told_of_clipping)
        GST_ELEMENT_WARNING(self, STREAM, DECODE,
                            ("samples were cut back to %g", MLW_MAX_PEAK),
                            (NULL));
    self->told_of_damage |= outcome == MLW_DAMAGED;
    self->told_of_clipping |= outcome == MLW_CLIPPED;
}

typedef int (*Decoding)(mlw_packet_decoder *, mlw_bytes, float *);

static GstFlowReturn play_slot(MelwirePacketDecoder *self, Decoding decoding,
                               mlw_bytes packet)
{
    g_autoptr(GstBuffer) audio =
        gst_buffer_new_allocate(NULL, self->slot_bytes, NULL);
    GstMapInfo map;

    gst_buffer_map(audio, &map, GST_MAP_WRITE);
    int outcome = decoding(self->decoder, packet, (float *)map.data);
    gst_buffer_unmap(audio, &map);

    if (!check(&self->element, outcome))
        return GST_FLOW_ERROR;
    warn_of(self, outcome);

    GST_BUFFER_PTS(audio) = self->due + self->late_slots * self->slot;
    GST_BUFFER_DURATION(audio) = self->slot;
    self->due += self->slot;
    return gst_pad_push(self->source, g_steal_pointer(&audio));
}

static bool has_filled_enough(const MelwirePacketDecoder *self)
{
    return self->filled_slots * self->slot >= MAX_FILLED;
}

/* `later` is the packet that follows these slots, if it has come. */
static GstFlowReturn fill(MelwirePacketDecoder *self, gint64 slots,
                          mlw_bytes later)
{
    GstFlowReturn flow = GST_FLOW_OK;

    for (; slots > 0 && flow == GST_FLOW_OK && !has_filled_enough(self);
         slots--) {
        self->filled_slots++;
        if (self->late_slots) {
            self->late_slots--;
            self->due += self->slot;
        } else {
            flow =
                play_slot(self, mlw_packet_conceal,
                          slots <= MLW_MAX_REDUNDANCY ? later : (mlw_bytes){0});
        }
    }
    return flow;
}

static GstFlowReturn fill_gap(MelwirePacketDecoder *self, int slots_left)
{
    return fill(self, slots_until(self, self->gap_end) - slots_left,
                (mlw_bytes){0});
}

/* Return when, by the clock, the next slot must be filled, if it must. */
static GstClockTime find_deadline(MelwirePacketDecoder *self)
{
    if (!self->decoder || !GST_CLOCK_TIME_IS_VALID(self->due) ||
        has_filled_enough(self) ||
        !(slots_until(self, self->gap_end) > 0 ||
          mlw_packet_decoder_is_idle(self->decoder)))
        return GST_CLOCK_TIME_NONE;

    GstClockTime deadline =
        gst_segment_to_running_time(&self->segment, GST_FORMAT_TIME,
                                    self->due + self->late_slots * self->slot);

    GST_OBJECT_LOCK(self);
    if (GST_STATE(self) == GST_STATE_PLAYING &&
        GST_CLOCK_TIME_IS_VALID(self->upstream_latency) &&
        GST_CLOCK_TIME_IS_VALID(deadline))
        deadline += self->element.base_time + self->upstream_latency +
                    self->wait_ms * GST_MSECOND;
    else
        deadline = GST_CLOCK_TIME_NONE;
    GST_OBJECT_UNLOCK(self);

    return deadline;
}

static void set_alarm(MelwirePacketDecoder *self);

static void fill_due_slot(GstElement *element, G_GNUC_UNUSED void *unused)
{
    MelwirePacketDecoder *self = MELWIRE_PACKET_DECODER(element);
    GstClockTime now = gst_element_get_current_clock_time(element);

    /* A packet may have come since the alarm rang, and set a later one. */
    GST_PAD_STREAM_LOCK(self->sink);
    if (self->alarm && self->alarm_time <= now &&
        GST_CLOCK_TIME_IS_VALID(find_deadline(self)) &&
        fill(self, 1, (mlw_bytes){0}) == GST_FLOW_OK)
        set_alarm(self);
    GST_PAD_STREAM_UNLOCK(self->sink);
}

/* The clock's thread serves the whole pipeline, so it must not push. */
static gboolean on_alarm(G_GNUC_UNUSED GstClock *clock,
                         G_GNUC_UNUSED GstClockTime time,
                         G_GNUC_UNUSED GstClockID id, void *element)
{
    gst_element_call_async(element, fill_due_slot, NULL, NULL);
    return TRUE;
}

static void set_alarm(MelwirePacketDecoder *self)
{
    g_autoptr(GstClock) clock = gst_element_get_clock(&self->element);
    GstClockTime deadline = find_deadline(self);

    cancel_alarm(self);
    if (clock && GST_CLOCK_TIME_IS_VALID(deadline)) {
        GstClockTime soonest = gst_clock_get_time(clock) + LEAST_PAUSE;

        self->alarm_time = MAX(deadline, soonest);
        self->alarm = gst_clock_new_single_shot_id(clock, self->alarm_time);
        gst_clock_id_wait_async(self->alarm, on_alarm, gst_object_ref(self),
                                gst_object_unref);
    }
}

/* Times wander, so they leave slots empty only where something else agrees. */
static GstFlowReturn play_packet(MelwirePacketDecoder *self, GstBuffer *buffer,
                                 mlw_bytes packet)
{
    GstClockTime time = GST_BUFFER_PTS(buffer);
    bool may_follow_gap = GST_BUFFER_IS_DISCONT(buffer) ||
                          GST_CLOCK_TIME_IS_VALID(self->gap_end) ||
                          mlw_packet_decoder_is_idle(self->decoder);
    gint64 slots = may_follow_gap ? slots_until(self, time) : 0;
    GstFlowReturn flow = fill(self, slots, packet);

    if (flow != GST_FLOW_OK)
        return flow;

    if (slots < 0)
        self->late_slots += MIN(-slots, self->filled_slots);
    if (GST_CLOCK_TIME_IS_VALID(time))
        self->due = time;
    else if (!GST_CLOCK_TIME_IS_VALID(self->due))
        self->due = self->segment.start;

    self->gap_end = GST_CLOCK_TIME_NONE;
    self->filled_slots = 0;
    return play_slot(self, mlw_packet_decode, packet);
}

static GstFlowReturn on_packet(G_GNUC_UNUSED GstPad *pad, GstObject *parent,
                               GstBuffer *given)
{
    MelwirePacketDecoder *self = MELWIRE_PACKET_DECODER(parent);
    g_autoptr(GstBuffer) buffer = given;
    GstMapInfo map;

    if (!self->decoder)
        return GST_FLOW_NOT_NEGOTIATED;

    gst_buffer_map(buffer, &map, GST_MAP_READ);
    GstFlowReturn flow =
        play_packet(self, buffer, (mlw_bytes){map.data, map.size});
    gst_buffer_unmap(buffer, &map);

    set_alarm(self);
    return flow;
}

static void take_gap(MelwirePacketDecoder *self, GstEvent *event)
{
    GstClockTime time, duration;

    gst_event_parse_gap(event, &time, &duration);
    if (!GST_CLOCK_TIME_IS_VALID(self->due))
        self->due = time;

    self->gap_end =
        time + (GST_CLOCK_TIME_IS_VALID(duration) ? duration
                                                  : (GstClockTime)self->slot);
    fill_gap(self, MLW_MAX_REDUNDANCY);
    set_alarm(self);
}

static bool take_caps(MelwirePacketDecoder *self, GstCaps *caps)
{
    uint8_t bytes[MLW_MAX_CONFIG_BYTES];
    mlw_bytes config = {bytes, config_of(caps, bytes)};
    GstAudioChannelPosition speakers[MLW_MAX_CHANNELS];
    mlw_stream stream;

    self->decoder = NULL;
    forget_time(self);
    if (!check(&self->element, mlw_parse_config(config, &stream)))
        return false;

    mlw_model *model = load_model(&self->element, &self->model_name, &stream,
                                  &self->model_memory);

    if (!model)
        return false;

    size_t size = mlw_packet_decoder_size(model, config);
    size_t samples = (size_t)(stream.packet_frames * stream.frame_samples);

    self->decoder_memory = g_realloc(self->decoder_memory, size);
    if (!check(&self->element, mlw_packet_decoder_setup(
                                   &self->decoder, model, config, MLW_MAX_PEAK,
                                   NULL, self->decoder_memory, size)))
        return false;

    describe_audio(&stream, (mlw_bytes){0}, &self->info, speakers);
    self->slot = (GstClockTimeDiff)time_of(samples, stream.sample_rate_hz);
    self->slot_bytes = samples * (unsigned)self->info.bpf;

    g_autoptr(GstCaps) audio_caps = gst_audio_info_to_caps(&self->info);

    return gst_pad_set_caps(self->source, audio_caps);
}

static gboolean on_event(GstPad *pad, GstObject *parent, GstEvent *given)
{
    MelwirePacketDecoder *self = MELWIRE_PACKET_DECODER(parent);
    g_autoptr(GstEvent) event = given;
    GstCaps *caps;

    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
        gst_event_parse_caps(event, &caps);
        return take_caps(self, caps);
    case GST_EVENT_GAP:
        if (!self->decoder)
            break;
        take_gap(self, event);
        return TRUE;
    case GST_EVENT_SEGMENT:
        gst_event_copy_segment(event, &self->segment);
        if (self->segment.format != GST_FORMAT_TIME) {
            gst_segment_init(&self->segment, GST_FORMAT_TIME);
            gst_event_take(&event, gst_event_new_segment(&self->segment));
        }
        forget_time(self);
        break;
    case GST_EVENT_EOS:
        fill_gap(self, 0);
        forget_time(self);
        break;
    case GST_EVENT_FLUSH_STOP:
        forget_time(self);
        break;
    default:
        break;
    }
    return gst_pad_event_default(pad, parent, g_steal_pointer(&event));
}

static gboolean on_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    MelwirePacketDecoder *self = MELWIRE_PACKET_DECODER(parent);
    GstClockTime least, most;
    gboolean is_live;

    if (!gst_pad_query_default(pad, parent, query))
        return FALSE;
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return TRUE;

    gst_query_parse_latency(query, &is_live, &least, &most);

    GST_OBJECT_LOCK(self);
    GstClockTime wait = self->wait_ms * GST_MSECOND;

    self->upstream_latency = is_live ? least : GST_CLOCK_TIME_NONE;
    GST_OBJECT_UNLOCK(self);

    gst_query_set_latency(query, is_live, least + wait,
                          GST_CLOCK_TIME_IS_VALID(most) ? most + wait : most);
    return TRUE;
}

static GstStateChangeReturn change_state(GstElement *element,
                                         GstStateChange change)
{
    MelwirePacketDecoder *self = MELWIRE_PACKET_DECODER(element);
    GstStateChangeReturn result =
        GST_ELEMENT_CLASS(melwire_packet_decoder_parent_class)
            ->change_state(element, change);

    if (change == GST_STATE_CHANGE_PAUSED_TO_READY) {
        GST_PAD_STREAM_LOCK(self->sink);
        forget_time(self);
        g_clear_pointer(&self->model_memory, g_free);
        g_clear_pointer(&self->decoder_memory, g_free);
        self->decoder = NULL;
        self->told_of_damage = self->told_of_clipping = false;
        GST_PAD_STREAM_UNLOCK(self->sink);
    }
    return result;
}

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    MelwirePacketDecoder *self = MELWIRE_PACKET_DECODER(object);

    GST_OBJECT_LOCK(self);
    if (id == MODEL) {
        g_free(self->model_name);
        self->model_name = g_value_dup_string(value);
    } else {
        self->wait_ms = g_value_get_int(value);
    }
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    MelwirePacketDecoder *self = MELWIRE_PACKET_DECODER(object);

    GST_OBJECT_LOCK(self);
    if (id == MODEL)
        g_value_set_string(value, self->model_name);
    else
        g_value_set_int(value, self->wait_ms);
    GST_OBJECT_UNLOCK(self);
}

static void finalize(GObject *object)
{
    g_free(MELWIRE_PACKET_DECODER(object)->model_name);
    G_OBJECT_CLASS(melwire_packet_decoder_parent_class)->finalize(object);
}

static void melwire_packet_decoder_init(MelwirePacketDecoder *self)
{
    self->sink = add_pad(&self->element, "sink");
    gst_pad_set_chain_function(self->sink, on_packet);
    gst_pad_set_event_function(self->sink, on_event);

    self->source = add_pad(&self->element, "src");
    gst_pad_set_query_function(self->source, on_query);

    self->wait_ms = DEFAULT_WAIT_MS;
    self->upstream_latency = GST_CLOCK_TIME_NONE;
    gst_segment_init(&self->segment, GST_FORMAT_TIME);
    forget_time(self);
}

static void melwire_packet_decoder_class_init(MelwirePacketDecoderClass *class)
{
    GObjectClass *object = G_OBJECT_CLASS(class);
    GstElementClass *element = GST_ELEMENT_CLASS(class);

    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    element->change_state = change_state;

    g_object_class_install_property(object, MODEL, model_property());
    g_object_class_install_property(
        object, WAIT_MS,
        g_param_spec_int("wait-ms", "Wait",
                         "How long an empty slot waits for a later packet, "
                         "which may hold a copy",
                         0, 10000, DEFAULT_WAIT_MS,
                         SETTING | GST_PARAM_MUTABLE_READY));

    add_pad_templates(element, PACKETS_CAPS, RAW_CAPS);
    gst_element_class_set_static_metadata(
        element, "Melwire packet decoder", "Codec/Decoder/Audio",
        "Decodes the raw packets of a call, and conceals lost ones", AUTHOR);
}
