/* From a .mlw file's bytes to its valid parts, and the damage between them. */
#pragma once

#include "arena.h"
#include "parts.h"

/* All that the parser knows at some place in the file. A copy resumes there. */
typedef struct {
    uint64_t offset;
    bool has_packets;
    uint64_t next_index; /* after the last of those */
    bool has_last_packet, has_end;
    bool joins_late;    /* so nothing before the first interval is lost */
    const char *damage; /* its reason, if some is open */
    uint64_t damage_offset;
} ParserState;

typedef struct {
    mlw_source source;
    ParserState state;

    uint8_t *buffer;
    size_t start, end; /* `start` is at the state's offset */
    bool has_all;      /* the file ends at `end` */
    uint64_t rechecked_bytes;

    bool passed_header, has_stream;
    HeaderPart header;
    uint8_t *tags;
} Parser;

/* What comes next in a file. It may have any of these, in this order. */
typedef struct {
    /* Damage, if it has a `reason`, and the packets that it took. */
    mlw_damage damage;
    uint64_t lost_from, lost_to;
    int lost_tail_samples;

    /* An interval, if it has a `count`. The payloads lie in the parser's buffer
     * until its next call. */
    BodyPart interval;
    uint64_t offset, size;
    bool verified; /* or the file ends inside it */

    /* The file's end, and what is wrong with that. */
    bool is_final;
    mlw_damage ending;
} Section;

void mlw_parser_lay_out(Parser *parser, Arena *arena);

/* Read on until the stream is known: from the header, or else from the first
 * valid interval. After a failure, both of these can be called again. */
int mlw_parse_header(Parser *parser);
int mlw_parse_section(Parser *parser, Section *section);

void mlw_parser_resume(Parser *parser, ParserState state);
