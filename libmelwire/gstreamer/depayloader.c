/* rtpmelwiredepay: RTP to raw packets. The base class turns the losses that a
 * jitter buffer reports into gap events. */
#include <gst/rtp/rtp.h>

#include "plugin.h"

G_DECLARE_FINAL_TYPE(MelwireDepayloader, melwire_depayloader, MELWIRE,
                     DEPAYLOADER, GstRTPBaseDepayload)

struct _MelwireDepayloader {
    GstRTPBaseDepayload base;
    guint32 next_timestamp, packet_samples;
};

G_DEFINE_TYPE(MelwireDepayloader, melwire_depayloader,
              GST_TYPE_RTP_BASE_DEPAYLOAD)

/* Return the size, or 0 unless all of `hex` is a config's bytes. */
static size_t parse_hex(const char *hex, uint8_t bytes[MLW_MAX_CONFIG_BYTES])
{
    size_t size = 0;

    for (; hex && *hex; hex += 2) {
        if (size == MLW_MAX_CONFIG_BYTES || !g_ascii_isxdigit(hex[0]) ||
            !g_ascii_isxdigit(hex[1]))
            return 0;
        bytes[size++] = (uint8_t)(g_ascii_xdigit_value(hex[0]) << 4 |
                                  g_ascii_xdigit_value(hex[1]));
    }
    return size;
}

static gboolean set_caps(GstRTPBaseDepayload *base, GstCaps *rtp_caps)
{
    const GstStructure *fields = gst_caps_get_structure(rtp_caps, 0);
    const char *hex = gst_structure_get_string(fields, "config");
    uint8_t bytes[MLW_MAX_CONFIG_BYTES];
    mlw_bytes config = {bytes, parse_hex(hex, bytes)};
    mlw_stream stream;
    int clock_rate_hz = 0;

    gst_structure_get_int(fields, "clock-rate", &clock_rate_hz);
    if (mlw_parse_config(config, &stream)) {
        GST_ELEMENT_ERROR(base, STREAM, FORMAT,
                          ("the caps have no valid config; give the sender's, "
                           "as config=(string)HEX"),
                          (NULL));
        return FALSE;
    }
    if (clock_rate_hz != stream.sample_rate_hz) {
        GST_ELEMENT_ERROR(base, STREAM, FORMAT,
                          ("the clock rate is not the config's sample rate; "
                           "give clock-rate=%d",
                           stream.sample_rate_hz),
                          (NULL));
        return FALSE;
    }

    g_autoptr(GstCaps) caps = packet_caps(config);

    MELWIRE_DEPAYLOADER(base)->packet_samples =
        (guint32)(stream.packet_frames * stream.frame_samples);
    base->clock_rate = (guint)clock_rate_hz;
    return gst_pad_set_caps(base->srcpad, caps);
}

static GstBuffer *process(GstRTPBaseDepayload *base, GstRTPBuffer *rtp)
{
    MelwireDepayloader *self = MELWIRE_DEPAYLOADER(base);
    GstBuffer *packet = gst_rtp_buffer_get_payload_buffer(rtp);
    guint32 timestamp = gst_rtp_buffer_get_timestamp(rtp);

    if (timestamp != self->next_timestamp)
        GST_BUFFER_FLAG_SET(packet, GST_BUFFER_FLAG_DISCONT);
    self->next_timestamp = timestamp + self->packet_samples;
    return packet;
}

static void melwire_depayloader_init(G_GNUC_UNUSED MelwireDepayloader *self)
{
}

static void melwire_depayloader_class_init(MelwireDepayloaderClass *class)
{
    GstElementClass *element = GST_ELEMENT_CLASS(class);
    GstRTPBaseDepayloadClass *base = GST_RTP_BASE_DEPAYLOAD_CLASS(class);

    base->set_caps = set_caps;
    base->process_rtp_packet = process;

    add_pad_templates(element, RTP_CAPS, PACKETS_CAPS);
    gst_element_class_set_static_metadata(
        element, "Melwire RTP depayloader", "Codec/Depayloader/Network/RTP",
        "Takes Melwire's raw packets out of RTP", AUTHOR);
}
