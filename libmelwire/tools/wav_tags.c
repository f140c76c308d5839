/* Between the names of RIFF's INFO list and those of Melwire's tags. */
#include <string.h>

#include "wav.h"

static const struct {
    const char *id, *name;
} names[MAX_INFO_TAGS] = {
    {"INAM", "title"},       {"IART", "artist"},      {"IPRD", "album"},
    {"ICMT", "comment"},     {"ICRD", "date"},        {"IGNR", "genre"},
    {"ITRK", "tracknumber"}, {"IPRT", "tracknumber"}, {"ICOP", "copyright"},
    {"ISFT", "software"},    {"IKEY", "keywords"},    {"ISBJ", "subject"},
};

const char *tag_name_of(const uint8_t *info_id)
{
    for (int i = 0; i < MAX_INFO_TAGS; i++)
        if (!memcmp(names[i].id, info_id, ID_BYTES))
            return names[i].name;
    return NULL;
}

const char *info_id_of(const char *tag_name)
{
    for (int i = 0; i < MAX_INFO_TAGS; i++)
        if (!strcmp(names[i].name, tag_name))
            return names[i].id;
    return NULL;
}

uint32_t usual_mask(int channels)
{
    static const uint32_t masks[MLW_MAX_CHANNELS] = {0x4,  0x3,  0x7,   0x33,
                                                     0x37, 0x3F, 0x70F, 0x63F};

    return masks[channels - 1];
}
