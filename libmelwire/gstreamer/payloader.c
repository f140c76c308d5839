/* rtpmelwirepay: raw packets to RTP, as docs/packets.md specifies. */
#include <gst/rtp/rtp.h>

#include "plugin.h"

G_DECLARE_FINAL_TYPE(MelwirePayloader, melwire_payloader, MELWIRE, PAYLOADER,
                     GstRTPBasePayload)

struct _MelwirePayloader {
    GstRTPBasePayload base;
    int sample_rate_hz;
    uint64_t packet_samples;

    GstClockTime last_time;
    uint64_t sample; /* where the last packet starts */
    bool is_talking;
};

G_DEFINE_TYPE(MelwirePayloader, melwire_payloader, GST_TYPE_RTP_BASE_PAYLOAD)

static gboolean set_caps(GstRTPBasePayload *base, GstCaps *caps)
{
    MelwirePayloader *self = MELWIRE_PAYLOADER(base);
    uint8_t bytes[MLW_MAX_CONFIG_BYTES];
    mlw_bytes config = {bytes, config_of(caps, bytes)};
    char hex[2 * MLW_MAX_CONFIG_BYTES + 1];
    mlw_stream stream;

    if (!check(GST_ELEMENT(base), mlw_parse_config(config, &stream)))
        return FALSE;

    self->sample_rate_hz = stream.sample_rate_hz;
    self->packet_samples =
        (unsigned)(stream.packet_frames * stream.frame_samples);
    self->last_time = GST_CLOCK_TIME_NONE;
    self->is_talking = false;

    for (size_t i = 0; i < config.size; i++)
        g_snprintf(hex + 2 * i, sizeof "00", "%02x", bytes[i]);

    g_autofree char *channels = g_strdup_printf("%d", stream.channels);

    gst_rtp_base_payload_set_options(base, "audio", TRUE, "MELWIRE",
                                     (guint32)stream.sample_rate_hz);
    return gst_rtp_base_payload_set_outcaps(
        base, "config", G_TYPE_STRING, hex,
        stream.channels > 1 ? "encoding-params" : NULL, G_TYPE_STRING, channels,
        NULL);
}

/* Timestamps step by whole packets, however a live source's times wander. */
static void advance(MelwirePayloader *self, GstClockTime time)
{
    uint64_t size = self->packet_samples, packets = 1;

    if (GST_CLOCK_TIME_IS_VALID(time) && time > self->last_time) {
        uint64_t samples =
            samples_in(time - self->last_time, self->sample_rate_hz);

        packets = MAX(1, (samples + size / 2) / size);
    }
    self->sample += packets * size;
    self->last_time = time;
}

static GstFlowReturn handle_buffer(GstRTPBasePayload *base, GstBuffer *given)
{
    MelwirePayloader *self = MELWIRE_PAYLOADER(base);
    g_autoptr(GstBuffer) packet = given;
    bool was_talking = self->is_talking;
    uint8_t idle = MLW_IDLE_PACKET;

    advance(self, GST_BUFFER_PTS(packet));
    self->is_talking = gst_buffer_get_size(packet) != sizeof idle ||
                       gst_buffer_memcmp(packet, 0, &idle, sizeof idle);
    if (!self->is_talking)
        return GST_FLOW_OK;

    GstBuffer *out = gst_rtp_base_payload_allocate_output_buffer(base, 0, 0, 0);
    GstRTPBuffer rtp = GST_RTP_BUFFER_INIT;

    gst_rtp_buffer_map(out, GST_MAP_WRITE, &rtp);
    gst_rtp_buffer_set_marker(&rtp, !was_talking);
    gst_rtp_buffer_unmap(&rtp);

    gst_buffer_copy_into(out, packet,
                         GST_BUFFER_COPY_TIMESTAMPS | GST_BUFFER_COPY_MEMORY, 0,
                         (gsize)-1);
    GST_BUFFER_OFFSET(out) = self->sample; /* the base class counts by it */
    return gst_rtp_base_payload_push(base, out);
}

static void melwire_payloader_init(G_GNUC_UNUSED MelwirePayloader *self)
{
}

static void melwire_payloader_class_init(MelwirePayloaderClass *class)
{
    GstElementClass *element = GST_ELEMENT_CLASS(class);
    GstRTPBasePayloadClass *base = GST_RTP_BASE_PAYLOAD_CLASS(class);

    base->set_caps = set_caps;
    base->handle_buffer = handle_buffer;

    add_pad_templates(element, PACKETS_CAPS,
                      RTP_CAPS ", payload = (int) [96, 127]");
    gst_element_class_set_static_metadata(
        element, "Melwire RTP payloader", "Codec/Payloader/Network/RTP",
        "Puts Melwire's raw packets into RTP", AUTHOR);
}
