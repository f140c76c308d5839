/* What every element needs: pads, messages, a model, times and caps. */
#include "plugin.h"

static void add_pad_template(GstElementClass *class, const char *name,
                             GstPadDirection direction, const char *text)
{
    GstCaps *caps = gst_caps_from_string(text);

    gst_element_class_add_pad_template(
        class, gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
    gst_caps_unref(caps);
}

void add_pad_templates(GstElementClass *class, const char *sink_caps,
                       const char *source_caps)
{
    add_pad_template(class, "sink", GST_PAD_SINK, sink_caps);
    add_pad_template(class, "src", GST_PAD_SRC, source_caps);
}

GstPad *add_pad(GstElement *element, const char *name)
{
    GstPad *pad = gst_pad_new_from_template(
        gst_element_get_pad_template(element, name), name);

    if (GST_PAD_IS_SRC(pad))
        gst_pad_use_fixed_caps(pad);
    gst_element_add_pad(element, pad);
    return pad;
}

bool check(GstElement *element, int status)
{
    if (status < 0)
        GST_ELEMENT_ERROR(element, STREAM, FAILED,
                          ("%s", mlw_status_text(status)), (NULL));
    return status >= 0;
}

GParamSpec *model_property(void)
{
    return g_param_spec_string(
        "model", "Model",
        "A bundled model's name, or a file from `melwire models export`", NULL,
        SETTING | GST_PARAM_MUTABLE_READY);
}

GParamSpec *bitrate_property(GParamFlags flags)
{
    return g_param_spec_double(
        "bitrate", "Bitrate",
        "In kbps, over all channels; 0 chooses by the sample rate", 0,
        G_MAXDOUBLE, 0, flags);
}

static GBytes *find_weights(const char *name, const mlw_stream *stream)
{
    mlw_bytes flat =
        name ? mlw_bundled_model_named(name) : mlw_bundled_model(stream);

    if (flat.data)
        return g_bytes_new_static(flat.data, flat.size);

    GMappedFile *file = name ? g_mapped_file_new(name, FALSE, NULL) : NULL;
    GBytes *bytes = file ? g_mapped_file_get_bytes(file) : NULL;

    g_clear_pointer(&file, g_mapped_file_unref);
    return bytes;
}

mlw_model *load_model(GstElement *element, char *const *guarded_name,
                      const mlw_stream *stream, void **memory)
{
    GST_OBJECT_LOCK(element);
    g_autofree char *name = g_strdup(*guarded_name);
    GST_OBJECT_UNLOCK(element);

    g_autoptr(GBytes) weights = find_weights(name, stream);

    if (!weights && name)
        GST_ELEMENT_ERROR(element, RESOURCE, NOT_FOUND,
                          ("there is no model %s; give a bundled one's name, "
                           "or a file from `melwire models export`",
                           name),
                          (NULL));
    else if (!weights)
        GST_ELEMENT_ERROR(element, STREAM, CODEC_NOT_FOUND,
                          ("the stream needs a model that is not bundled; "
                           "write its pack with `melwire models export`, and "
                           "give that as the property model"),
                          (NULL));
    if (!weights)
        return NULL;

    mlw_bytes flat = {g_bytes_get_data(weights, NULL),
                      g_bytes_get_size(weights)};
    size_t size = mlw_model_size(flat);
    mlw_model *model;

    *memory = g_realloc(*memory, size);
    return check(element, mlw_model_setup(&model, flat, *memory, size)) ? model
                                                                        : NULL;
}

/* Each kind is told once, or a call could fill the bus. */
void warn_of_losses(GstElement *element, mlw_losses losses, mlw_losses *told)
{
    if (losses.replaced_samples && !told->replaced_samples)
        GST_ELEMENT_WARNING(element, STREAM, ENCODE,
                            ("NaN or infinite samples are coded as 0"), (NULL));
    if (losses.muted_packets && !told->muted_packets)
        GST_ELEMENT_WARNING(element, STREAM, ENCODE,
                            ("packets that cannot be made to fit are silent; "
                             "raise max-bytes or the bitrate"),
                            (NULL));
    *told = losses;
}

GstClockTime time_of(uint64_t samples, int sample_rate_hz)
{
    return gst_util_uint64_scale_int_round(samples, GST_SECOND, sample_rate_hz);
}

uint64_t samples_in(GstClockTime time, int sample_rate_hz)
{
    return gst_util_uint64_scale_int_round(time, sample_rate_hz, GST_SECOND);
}

GstCaps *packet_caps(mlw_bytes config)
{
    mlw_stream stream;

    if (mlw_parse_config(config, &stream))
        return NULL;

    g_autoptr(GstBuffer) copy = gst_buffer_new_memdup(config.data, config.size);

    return gst_caps_new_simple(
        PACKETS_TYPE, "rate", G_TYPE_INT, stream.sample_rate_hz, "channels",
        G_TYPE_INT, stream.channels, "config", GST_TYPE_BUFFER, copy, NULL);
}

size_t config_of(const GstCaps *caps, uint8_t config[MLW_MAX_CONFIG_BYTES])
{
    g_autoptr(GstBuffer) buffer = NULL;

    return gst_structure_get(gst_caps_get_structure(caps, 0), "config",
                             GST_TYPE_BUFFER, &buffer, NULL)
               ? gst_buffer_extract(buffer, 0, config, MLW_MAX_CONFIG_BYTES)
               : 0;
}
