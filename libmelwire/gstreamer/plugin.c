/* The plugin's entry, and how GStreamer recognises a .mlw file. */
#include "plugin.h"

#define PACKAGE "melwire"

enum {
    SEARCH_BYTES = 1 << 18,
    LEAST_TEXT_BYTE = '\t',
};

/* A later version is claimed too, so that the decoder can say to upgrade. */
static void find_by_magic(GstTypeFind *find, G_GNUC_UNUSED void *unused)
{
    const uint8_t *start = gst_type_find_peek(find, 0, sizeof "MLW");

    if (start && !memcmp(start, "MLW", 3) && start[3] < LEAST_TEXT_BYTE)
        gst_type_find_suggest_empty_simple(find, GST_TYPE_FIND_MAXIMUM,
                                           FILE_TYPE);
}

static ptrdiff_t peek(void *find, uint64_t offset, void *bytes, size_t size)
{
    for (; size && offset < SEARCH_BYTES; size /= 2) {
        const uint8_t *found =
            gst_type_find_peek(find, (gint64)offset, (guint)size);

        if (found) {
            memcpy(bytes, found, size);
            return (ptrdiff_t)size;
        }
    }
    return 0;
}

/* For a file that has lost its start, or a stream that is joined late. */
static void find_by_interval(GstTypeFind *find, G_GNUC_UNUSED void *unused)
{
    mlw_source source = {.read = peek, .context = find};
    size_t size = mlw_reader_size();
    void *memory = g_malloc(size);
    mlw_reader *reader;
    mlw_header header;

    if (!mlw_reader_setup(&reader, &source, memory, size) &&
        !mlw_reader_header(reader, &header))
        gst_type_find_suggest_empty_simple(find, GST_TYPE_FIND_NEARLY_CERTAIN,
                                           FILE_TYPE);
    g_free(memory);
}

static gboolean register_all(GstPlugin *plugin)
{
    const struct {
        const char *name;
        GType type;
    } elements[] = {
        {"melwiredec", melwire_file_decoder_get_type()},
        {"melwireenc", melwire_file_encoder_get_type()},
        {"melwirepacketdec", melwire_packet_decoder_get_type()},
        {"melwirepacketenc", melwire_packet_encoder_get_type()},
        {"rtpmelwirepay", melwire_payloader_get_type()},
        {"rtpmelwiredepay", melwire_depayloader_get_type()},
    };
    GstCaps *caps = gst_caps_new_empty_simple(FILE_TYPE);
    bool done =
        gst_type_find_register(plugin, FILE_TYPE, GST_RANK_PRIMARY,
                               find_by_magic, "mlw", caps, NULL, NULL) &&
        gst_type_find_register(plugin, FILE_TYPE "-headless", GST_RANK_MARGINAL,
                               find_by_interval, NULL, caps, NULL, NULL);

    for (size_t i = 0; done && i < G_N_ELEMENTS(elements); i++)
        done = gst_element_register(plugin, elements[i].name, GST_RANK_PRIMARY,
                                    elements[i].type);

    gst_caps_unref(caps);
    return done;
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, melwire,
                  "The Melwire neural audio codec", register_all, MLW_VERSION,
                  "Apache 2.0", "Melwire", "Unknown package origin")
