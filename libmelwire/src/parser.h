/* From a .mlw file's bytes to its valid parts, and the damage between them.
 *
 * The parser has no buffer. Its caller lends it the bytes from the state's
 * offset on, as `held`, and it takes what it is done with off their front. */
#pragma once

#include "parts.h"

/* All that the parser knows at some place in the file. A copy resumes there. */
typedef struct {
    uint64_t offset;
    bool has_packets;
    uint64_t next_index;     /* after the last of those that were given */
    uint64_t verified_index; /* after the last that a checksum vouched for */
    int given_count;         /* of the interval at `offset` */
    bool has_last_packet, has_end;
    bool joins_late;    /* so nothing before the first interval is lost */
    const char *damage; /* its reason, if some is open */
    uint64_t damage_offset;
} ParserState;

typedef struct {
    ParserState state;

    mlw_bytes held;
    bool has_all; /* the file ends with those */

    /* Give packets that follow on in order before their checksum has come. */
    bool is_live;
    uint64_t rechecked_bytes;

    bool passed_header, has_stream;
    HeaderPart header; /* whose tags lie in the bytes that were held */
} Parser;

/* What comes next in a file. It may have any of these, in this order. */
typedef struct {
    /* Damage, if it has a `reason`, and the packets that it took. */
    mlw_damage damage;
    uint64_t lost_from, lost_to;
    int lost_tail_samples;

    /* An interval, if it has a `count`. Its payloads lie in the held bytes. */
    BodyPart interval;
    uint64_t offset, size;
    bool verified; /* or its checksum has not come yet, or never will */

    /* Only if the parser is live: its first `given_count` packets came in
     * earlier sections. Any from there to `taken_count` have lost their places
     * to those of a damaged interval, which were given without a checksum. */
    int given_count, taken_count;

    /* The file's end, and what is wrong with that. */
    bool is_final;
    mlw_damage ending;
} Section;

/* Read on until the stream is known: from the header, or else from the first
 * valid interval. Both of these return MLW_ERROR_WAIT if they need more bytes,
 * and can be called again after any failure. */
int mlw_parse_header(Parser *parser);
int mlw_parse_section(Parser *parser, Section *section);

/* Pass over attachments that are not held yet. Return how many bytes. */
uint64_t mlw_parser_skip_unread(Parser *parser);

/* Go to another place in the file, with nothing held. */
void mlw_parser_resume(Parser *parser, ParserState state);

/* The state at a valid interval, which starts with packet `index`. */
INLINE ParserState state_at_interval(uint64_t offset, uint64_t index)
{
    return (ParserState){.offset = offset,
                         .has_packets = true,
                         .next_index = index,
                         .verified_index = index};
}
