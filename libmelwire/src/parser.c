/* Recovery from damage.
 *
 * Where the bytes are not a valid part, the parser searches for the marker from
 * the next byte on, and tries again there. All that it passes over is one
 * stretch of damage, and the next valid part's index says which packets that
 * took. A damaged size can also run off the end of the file, so only a part
 * with no valid one inside it is taken to be truly cut short. */
#include "parser.h"
#include "tags.h"

enum {
    /* Without a header, so much is searched for an interval. */
    MAX_SEARCH_BYTES = MAX_TAG_BYTES + MAX_ATTACHMENT_BYTES + (1 << 18),

    /* Each false marker is checked to its claimed end. Only a file that was
     * made to waste time needs more than this. */
    FREE_RECHECK_BYTES = 1 << 26,
    MAX_RECHECKS = 256,
};

void mlw_parser_resume(Parser *parser, ParserState state)
{
    parser->state = state;
    parser->held.size = 0;
    parser->has_all = false;
    parser->rechecked_bytes = 0;
}

static Cursor held(const Parser *parser, size_t from)
{
    return cursor_in(parser->held.data + from, parser->held.size - from);
}

static void consume(Parser *parser, size_t size)
{
    parser->held.data += size;
    parser->held.size -= size;
    parser->state.offset += size;
    parser->state.given_count = 0;
}

static uint64_t attachment_bytes_left(const Parser *parser)
{
    const mlw_header *header = &parser->header.header;
    uint64_t end = header->attachments_offset + header->attachments_size;

    return parser->has_stream && parser->state.offset < end
               ? end - parser->state.offset
               : 0;
}

/* Their last byte is left to be read, to show that the file has it. */
uint64_t mlw_parser_skip_unread(Parser *parser)
{
    uint64_t left = attachment_bytes_left(parser);
    uint64_t size = left && !parser->held.size ? left - 1 : 0;

    parser->state.offset += size;
    return size;
}

/* Return where the next marker is, from `from` on, or else how much is held. */
static size_t find_marker(const Parser *parser, size_t from)
{
    Cursor bytes = held(parser, 0);

    for (; from + 1 < bytes.size; from++)
        if (bytes.data[from] == MARKER_FIRST &&
            bytes.data[from + 1] == MARKER_SECOND)
            return from;
    return bytes.size;
}

static int count_recheck(Parser *parser, size_t bytes)
{
    uint64_t received = parser->state.offset + parser->held.size;

    parser->rechecked_bytes += bytes;
    return parser->rechecked_bytes >
                   FREE_RECHECK_BYTES + MAX_RECHECKS * received
               ? MLW_ERROR_FALSE_MARKERS
               : MLW_OK;
}

static void open_damage(ParserState *state, const char *reason)
{
    if (!state->damage) {
        state->damage = reason;
        state->damage_offset = state->offset;
    }
}

/* Pass to the next marker. The last byte that is held may start one. */
static void skip(Parser *parser, const char *reason, size_t search_from)
{
    size_t count = parser->held.size;
    size_t at = find_marker(parser, search_from);

    open_damage(&parser->state, reason);
    consume(parser, at < count || count <= 1 ? at : count - 1);
}

static int take_header(Parser *parser)
{
    HeaderPart *part = &parser->header;
    Cursor cursor = held(parser, 0);

    mlw_take_header(&cursor, part);
    if (cursor.state == TRUNCATED && !parser->has_all)
        return MLW_ERROR_WAIT;

    if (cursor.state) {
        /* The refusal stands, unless an interval proves it to be damage. */
        *part =
            (HeaderPart){.kept_samples = TO_THE_END, .refusal = part->refusal};
        parser->passed_header = true;
        skip(parser,
             cursor.state == TRUNCATED ? "a part runs past the end of the file"
             : cursor.at > MAGIC_BYTES ? "the header is damaged"
                                       : "the header is missing",
             0);
        return MLW_OK;
    }

    if (part->refusal || !mlw_are_valid_tags(part->header.tags))
        return part->refusal ? part->refusal : MLW_ERROR_TAGS;

    parser->passed_header = parser->has_stream = true;
    consume(parser, cursor.at);
    return MLW_OK;
}

static int search_for_stream(Parser *parser)
{
    Cursor cursor = held(parser, 0);
    BodyPart part;

    if (parser->state.offset > MAX_SEARCH_BYTES ||
        (parser->has_all && !cursor.size))
        return parser->header.refusal ? parser->header.refusal
                                      : MLW_ERROR_NOT_MLW;

    mlw_take_body_part(&cursor, NULL, &part);
    if (cursor.state == TRUNCATED && !parser->has_all)
        return MLW_ERROR_WAIT;

    if (cursor.state || part.is_end) {
        skip(parser, NULL, 1);
        return count_recheck(parser, cursor.at);
    }

    parser->header.header.stream = part.stream;
    parser->state.joins_late = !is_allowed_gap(&part.stream, part.index);
    parser->has_stream = true;
    return MLW_OK;
}

int mlw_parse_header(Parser *parser)
{
    int status = MLW_OK;

    while (!status && !parser->has_stream)
        status = parser->passed_header ? search_for_stream(parser)
                                       : take_header(parser);
    return status;
}

static void close_damage(ParserState *state, Section *section)
{
    section->damage = (mlw_damage){
        .offset = state->damage_offset,
        .size = state->offset - state->damage_offset,
        .reason = state->damage,
    };
    state->damage = NULL;
}

/* Give what has not been given of the section's interval. */
static void give_packets(ParserState *state, Section *section, size_t size)
{
    BodyPart *part = &section->interval;
    uint64_t next_index = part->index + (unsigned)part->count;
    bool has_fresh = part->count && next_index > state->next_index;

    if (!has_fresh && !section->verified) {
        part->count = 0;
        return;
    }

    section->offset = state->offset;
    section->size = size;
    section->given_count = state->given_count;
    section->taken_count = !has_fresh ? part->count
                           : part->index < state->next_index
                               ? (int)(state->next_index - part->index)
                               : 0;

    state->given_count = part->count;
    if (has_fresh) {
        state->has_packets = true;
        state->next_index = next_index;
        state->has_last_packet = part->tail_samples;
    }
}

/* Account for the packets between the last one given and this valid part. */
static int accept(Parser *parser, Section *section, size_t size)
{
    ParserState *state = &parser->state;
    const BodyPart *part = &section->interval;
    bool starts_anywhere =
        !state->has_packets && (part->segment || state->joins_late);
    uint64_t first = parser->header.first_index;
    bool is_after_first = first && first < part->index && !part->pre_roll;
    uint64_t expected = !starts_anywhere ? state->next_index
                        : is_after_first ? first
                                         : part->index;
    uint64_t missing = part->index > expected ? part->index - expected : 0;

    if (!is_allowed_gap(&parser->header.header.stream, missing))
        return MLW_ERROR_LIMITS;
    if (missing && !part->resumes)
        open_damage(state, "whole intervals are missing");

    if (state->damage && !part->pre_roll) {
        section->lost_from = expected > first ? expected : first;
        section->lost_to = part->index;
        section->lost_tail_samples = part->is_end ? (int)part->tail_samples : 0;
    }
    close_damage(state, section);

    section->verified = true;
    give_packets(state, section, size);
    state->verified_index = part->index + (unsigned)part->count;
    state->has_end = part->is_end;
    consume(parser, size);
    return MLW_OK;
}

/* Return why a whole part cannot stand here, or NULL if it can. */
static const char *find_misfit(const Parser *parser, const BodyPart *part)
{
    const ParserState *state = &parser->state;
    bool goes_back = part->index < state->verified_index;

    if (!part->is_end)
        return goes_back || state->has_last_packet
                   ? "an interval is out of order"
                   : NULL;

    if (goes_back ||
        (state->has_last_packet && part->index != state->next_index) ||
        part->tail_samples >
            (unsigned)packet_samples(&parser->header.header.stream))
        return "the end record does not fit the stream";
    return NULL;
}

/* With no checksum to vouch for it, an interval must be exactly where it is
 * expected. A segment's first could be anywhere, so it waits while it can. */
static bool is_expected(const Parser *parser, const BodyPart *part)
{
    const ParserState *state = &parser->state;

    if (state->damage || state->has_last_packet)
        return false;
    return !state->has_packets && part->segment
               ? parser->has_all
               : part->index == state->verified_index;
}

/* Return 1 if an interval that is still arriving has packets to give. A last
 * packet's checksum comes with it, and a false one would end the stream. */
static int give_early(Parser *parser, Section *section)
{
    const BodyPart *part = &section->interval;

    if (!parser->is_live || part->tail_samples || !is_expected(parser, part))
        return MLW_ERROR_WAIT;

    give_packets(&parser->state, section, part->whole_bytes);
    return part->count ? 1 : MLW_ERROR_WAIT;
}

/* Return 1 if an interval that runs off the end is the file's true last part.
 */
static int is_cut_short(Parser *parser, const BodyPart *part)
{
    size_t count = parser->held.size;

    if (!is_expected(parser, part))
        return 0;

    for (size_t at = 0; (at = find_marker(parser, at + 1)) < count;) {
        Cursor cursor = held(parser, at);
        BodyPart inside;

        mlw_take_body_part(&cursor, NULL, &inside);
        if (!cursor.state)
            return 0;
        if (count_recheck(parser, cursor.at))
            return MLW_ERROR_FALSE_MARKERS;
    }
    return 1;
}

static void finish(Parser *parser, Section *section)
{
    ParserState *state = &parser->state;

    close_damage(state, section);
    section->is_final = true;
    if (!state->has_end) {
        section->ending.offset = state->offset;
        section->ending.reason = state->has_last_packet
                                     ? "the end record is lost"
                                     : "the file ends early";
    }
}

/* Return 1 once the section is complete. */
static int take_part(Parser *parser, Section *section)
{
    BodyPart *part = &section->interval;
    Cursor cursor = held(parser, 0);
    uint64_t unread = attachment_bytes_left(parser);

    if (!cursor.size && !parser->has_all)
        return MLW_ERROR_WAIT;
    if (!cursor.size) {
        part->count = 0;
        finish(parser, section);
        return 1;
    }
    if (unread) {
        consume(parser, unread < cursor.size ? (size_t)unread : cursor.size);
        return 0;
    }
    if (parser->state.has_end) {
        skip(parser, "bytes follow the end of the stream", 1);
        return 0;
    }

    bool is_interval =
        mlw_take_body_part(&cursor, &parser->header.header.stream, part);
    const char *fault =
        cursor.has_long_number    ? "a number is longer than six bytes"
        : cursor.state == CORRUPT ? part->fault
                                  : "a part runs past the end of the file";

    if (cursor.state == TRUNCATED && !parser->has_all)
        return is_interval ? give_early(parser, section) : MLW_ERROR_WAIT;

    if (cursor.state == TRUNCATED && is_interval) {
        int status = is_cut_short(parser, part);

        if (status > 0) {
            give_packets(&parser->state, section, part->whole_bytes);
            consume(parser, cursor.size);
        }
        if (status)
            return status;
    }

    if (!cursor.state && !(fault = find_misfit(parser, part))) {
        int status = accept(parser, section, cursor.at);

        return status ? status : 1;
    }

    skip(parser, fault, 1);
    return count_recheck(parser, cursor.at);
}

int mlw_parse_section(Parser *parser, Section *section)
{
    int status;

    section->damage.reason = NULL;
    section->lost_from = section->lost_to = 0;
    section->lost_tail_samples = 0;
    section->verified = section->is_final = false;
    section->ending = (mlw_damage){0};

    do
        status = take_part(parser, section);
    while (!status);

    if (status < 0)
        section->interval.count = 0;
    return smaller(status, MLW_OK);
}
