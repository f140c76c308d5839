/* Between a file's tags and speakers, and GStreamer's. */
#include <gst/tag/tag.h>

#include "plugin.h"

#define MASK_TAG "waveformatextensible_channel_mask"
#define SPEAKER(name) GST_AUDIO_CHANNEL_POSITION_##name

/* By their bits in WAV's channel mask. */
static const GstAudioChannelPosition SPEAKERS[] = {
    SPEAKER(FRONT_LEFT),
    SPEAKER(FRONT_RIGHT),
    SPEAKER(FRONT_CENTER),
    SPEAKER(LFE1),
    SPEAKER(REAR_LEFT),
    SPEAKER(REAR_RIGHT),
    SPEAKER(FRONT_LEFT_OF_CENTER),
    SPEAKER(FRONT_RIGHT_OF_CENTER),
    SPEAKER(REAR_CENTER),
    SPEAKER(SIDE_LEFT),
    SPEAKER(SIDE_RIGHT),
    SPEAKER(TOP_CENTER),
    SPEAKER(TOP_FRONT_LEFT),
    SPEAKER(TOP_FRONT_CENTER),
    SPEAKER(TOP_FRONT_RIGHT),
    SPEAKER(TOP_REAR_LEFT),
    SPEAKER(TOP_REAR_CENTER),
    SPEAKER(TOP_REAR_RIGHT),
};

static const uint64_t USUAL_MASKS[1 + MLW_MAX_CHANNELS] = {
    0, 0x4, 0x3, 0x7, 0x33, 0x37, 0x3F, 0x70F, 0x63F};

/* These describe the old encoding, and not the recording. */
static const char *const TECHNICAL_TAGS[] = {
    GST_TAG_ENCODER, GST_TAG_ENCODER_VERSION, GST_TAG_APPLICATION_NAME,
    GST_TAG_IMAGE,   GST_TAG_PREVIEW_IMAGE,   NULL};

static uint64_t stated_mask(mlw_bytes tags, int channels)
{
    size_t size = tags.size;
    g_autofree char *text = g_malloc(size);
    mlw_tag tag;

    while (mlw_next_tag(&tags, &tag, text, size) > 0)
        if (!strcmp(tag.name, MASK_TAG) &&
            g_regex_match_simple("^0x[0-9a-f]{1,8}$", tag.value,
                                 G_REGEX_CASELESS, 0))
            return g_ascii_strtoull(tag.value, NULL, 16);
    return USUAL_MASKS[channels];
}

/* Return false if the mask names too few. */
static bool speakers_in(uint64_t mask, int channels,
                        GstAudioChannelPosition *speakers)
{
    int found = 0;

    for (size_t bit = 0; bit < G_N_ELEMENTS(SPEAKERS); bit++)
        if (mask >> bit & 1 && found < channels)
            speakers[found++] = SPEAKERS[bit];
    return found == channels;
}

void describe_audio(const mlw_stream *stream, mlw_bytes tags,
                    GstAudioInfo *info, GstAudioChannelPosition *speakers)
{
    int channels = stream->channels;
    GstAudioChannelPosition ordered[MLW_MAX_CHANNELS];

    if (channels == 1)
        speakers[0] = SPEAKER(MONO);
    else if (!speakers_in(stated_mask(tags, channels), channels, speakers))
        for (int i = 0; i < channels; i++)
            speakers[i] = channels == 2 ? SPEAKERS[i] : SPEAKER(NONE);

    memcpy(ordered, speakers, channels * sizeof *speakers);
    if (speakers[0] >= 0)
        gst_audio_channel_positions_to_valid_order(ordered, channels);
    gst_audio_info_set_format(info, GST_AUDIO_FORMAT_F32,
                              stream->sample_rate_hz, channels, ordered);
}

/* Return 0 unless WAV has a bit for every channel's speaker. */
static uint64_t mask_of(const GstAudioInfo *info)
{
    uint64_t mask = 0;
    int found = 0;

    for (size_t bit = 0; bit < G_N_ELEMENTS(SPEAKERS); bit++)
        for (int i = 0; i < info->channels; i++)
            if (info->position[i] == SPEAKERS[bit]) {
                mask |= 1u << bit;
                found++;
            }
    return found == info->channels ? mask : 0;
}

bool order_speakers(const GstAudioInfo *info, GstAudioChannelPosition *speakers)
{
    return speakers_in(mask_of(info), info->channels, speakers);
}

GstTagList *tag_list_of(mlw_bytes tags)
{
    GstTagList *list = gst_tag_list_new(GST_TAG_AUDIO_CODEC, "Melwire", NULL);
    size_t size = tags.size;
    g_autofree char *text = g_malloc(size);
    mlw_tag tag;

    while (mlw_next_tag(&tags, &tag, text, size) > 0) {
        g_autofree char *name = g_ascii_strup(tag.name, -1);

        /* GStreamer takes no other text as a Vorbis comment. */
        if (*name && *tag.value && !strchr(name, '=') &&
            strcmp(tag.name, MASK_TAG) && g_utf8_validate(name, -1, NULL) &&
            g_utf8_validate(tag.value, -1, NULL))
            gst_vorbis_tag_add(list, name, tag.value);
    }
    return list;
}

static void clear_tag(void *element)
{
    mlw_tag *tag = element;

    g_free((char *)tag->name);
    g_free((char *)tag->value);
}

/* A name that comes again gets its values joined, as `melwire encode` does. */
static void add_tag(GArray *tags, const char *any_case, const char *value)
{
    g_autofree char *name = g_ascii_strdown(any_case, -1);

    for (guint i = 0; i < tags->len; i++) {
        mlw_tag *tag = &g_array_index(tags, mlw_tag, i);

        if (!strcmp(tag->name, name)) {
            g_autofree char *earlier = (char *)tag->value;

            tag->value = g_strconcat(earlier, "; ", value, NULL);
            return;
        }
    }

    mlw_tag tag = {g_strdup(name), g_strdup(value)};

    g_array_append_val(tags, tag);
}

static void add_comments(const GstTagList *list, const char *name, void *tags)
{
    if (g_strv_contains(TECHNICAL_TAGS, name))
        return;

    GList *comments = gst_tag_to_vorbis_comments(list, name);

    for (GList *at = comments; at; at = at->next) {
        g_auto(GStrv) parts = g_strsplit(at->data, "=", 2);

        if (parts[0] && parts[1] && g_ascii_strcasecmp(parts[0], MASK_TAG))
            add_tag(tags, parts[0], parts[1]);
    }
    g_list_free_full(comments, g_free);
}

GArray *file_tags_of(const GstTagList *list, const GstAudioInfo *info)
{
    GArray *tags = g_array_new(FALSE, FALSE, sizeof(mlw_tag));
    uint64_t mask = mask_of(info);

    g_array_set_clear_func(tags, clear_tag);
    if (list)
        gst_tag_list_foreach(list, add_comments, tags);

    if (mask != USUAL_MASKS[info->channels] && (mask || info->channels > 2)) {
        g_autofree char *text = g_strdup_printf("0x%04X", (unsigned)mask);

        add_tag(tags, MASK_TAG, text);
    }
    return tags;
}
