/* The buffer between a source and the parser. */
#include "input.h"

enum {
    READ_BYTES = 1 << 15,

    /* The largest interval is three packets of the longest kind. */
    MAX_PART_BYTES = 3 * MLW_MAX_PACKET_FRAMES * MAX_CHANNELS * MAX_ROW_BYTES +
                     MAX_INTERVAL_PACKETS * MAX_FIELDS_BYTES,
    BUFFER_BYTES = MAX_PART_BYTES + 16 * READ_BYTES,
};

void mlw_input_lay_out(Input *input, Arena *arena)
{
    *input = (Input){0};
    input->buffer = TAKE(arena, uint8_t, BUFFER_BYTES);
    input->tags = TAKE(arena, uint8_t, MAX_TAG_BYTES);
    input->parser.held.data = input->buffer;
}

/* What is held moves to the front when that is cheap or must be, so that a
 * file touches little of the buffer. */
static int read_more(Input *input)
{
    Parser *parser = &input->parser;
    size_t start = (size_t)(parser->held.data - input->buffer);
    size_t count = parser->held.size;

    if (start >= count || start + count + READ_BYTES > BUFFER_BYTES) {
        parser->held.data = memmove(input->buffer, parser->held.data, count);
        start = 0;
    }

    mlw_parser_skip_unread(parser);

    ptrdiff_t size =
        input->source.read(input->source.context, parser->state.offset + count,
                           input->buffer + start + count, READ_BYTES);

    if (size < 0 || size > READ_BYTES)
        return size == MLW_ERROR_WAIT ? MLW_ERROR_WAIT : MLW_ERROR_IO;

    parser->held.size += (size_t)size;
    parser->has_all = !size;
    return MLW_OK;
}

int mlw_input_header(Input *input)
{
    mlw_bytes *tags = &input->parser.header.header.tags;
    int status;

    do
        status = mlw_parse_header(&input->parser);
    while (status == MLW_ERROR_WAIT && !(status = read_more(input)));

    if (!status && tags->data)
        tags->data = memmove(input->tags, tags->data, tags->size);
    return status;
}

int mlw_input_section(Input *input, Section *section)
{
    int status;

    do
        status = mlw_parse_section(&input->parser, section);
    while (status == MLW_ERROR_WAIT && !(status = read_more(input)));
    return status;
}
