/* Just enough of JSON (RFC 8259) and UTF-8 (RFC 3629) for tags. */
#include "tags.h"
#include "container.h"

enum {
    MAX_WRITTEN_TAGS = 4096,
    END_OF_TEXT = -1,

    FIRST_SURROGATE = 0xD800,
    FIRST_LOW_SURROGATE = 0xDC00,
    END_OF_SURROGATES = 0xE000,
    SURROGATE_BITS = 10,
    REPLACEMENT = 0xFFFD,
    LAST_CODE_POINT = 0x10FFFF,

    CONTINUATION = 0x80,
    CONTINUATION_BITS = 6,
    MAX_SEQUENCE_BYTES = 4,
};

/* By the number of bytes that follow the first: the least code point, and the
 * first byte's own bits. */
static const int least_code_points[] = {0, 0x80, 0x800, 0x10000};
static const int leads[] = {0x00, 0xC0, 0xE0, 0xF0, 0xF8};

/* Where a text goes. Without `at`, it is only checked. */
typedef struct {
    char *at, *end;
} Output;

static bool is_surrogate(int code_point)
{
    return code_point >= FIRST_SURROGATE && code_point < END_OF_SURROGATES;
}

static int take_utf8(Cursor *cursor)
{
    int first = mlw_take_byte(cursor);
    int more = 0;

    while (more < MAX_SEQUENCE_BYTES - 1 && first >= leads[more + 1])
        more++;

    int code_point = first - leads[more];
    bool valid = more ? first < leads[more + 1] : first < CONTINUATION;

    for (int i = 0; i < more; i++) {
        int bits = mlw_take_byte(cursor) - CONTINUATION;

        valid &= bits >= 0 && bits < 1 << CONTINUATION_BITS;
        code_point = code_point * (1 << CONTINUATION_BITS) + bits;
    }

    if (!valid || code_point < least_code_points[more] ||
        code_point > LAST_CODE_POINT || is_surrogate(code_point))
        cursor->state = CORRUPT;
    return cursor->state ? 0 : code_point;
}

static void put_utf8(Cursor *cursor, Output *out, int code_point)
{
    int more = MAX_SEQUENCE_BYTES - 1;

    while (code_point < least_code_points[more])
        more--;

    if (out->at && out->end - out->at <= more)
        cursor->state = TRUNCATED;
    if (!out->at || cursor->state)
        return;

    *out->at++ = (char)(leads[more] | code_point >> (CONTINUATION_BITS * more));
    while (more--)
        *out->at++ =
            (char)(CONTINUATION | (code_point >> (CONTINUATION_BITS * more)) %
                                      (1 << CONTINUATION_BITS));
}

/* Take a byte, and return its place in `choices`. */
static int take_choice(Cursor *cursor, const char *choices)
{
    int byte = mlw_take_byte(cursor);
    const char *found = byte ? strchr(choices, byte) : NULL;

    if (!found)
        cursor->state = CORRUPT;
    return found ? (int)(found - choices) : 0;
}

static int take_hex(Cursor *cursor)
{
    int value = 0;

    for (int i = 0; i < 4; i++) {
        int digit = take_choice(cursor, "0123456789abcdefABCDEF");

        value = 16 * value + (digit < 16 ? digit : digit - 6);
    }
    return value;
}

/* What C cannot hold in a text, a zero or half of a pair, is replaced. */
static int take_escape(Cursor *cursor)
{
    int code_point = "\"\\/\b\f\n\r\tu"[take_choice(cursor, "\"\\/bfnrtu")];

    if (code_point != 'u')
        return code_point;

    code_point = take_hex(cursor);
    if (code_point >= FIRST_SURROGATE && code_point < FIRST_LOW_SURROGATE) {
        Cursor ahead = *cursor;

        take_choice(&ahead, "\\");
        take_choice(&ahead, "u");

        int low = take_hex(&ahead);

        if (!ahead.state && low >= FIRST_LOW_SURROGATE &&
            low < END_OF_SURROGATES) {
            *cursor = ahead;
            return least_code_points[MAX_SEQUENCE_BYTES - 1] +
                   ((code_point - FIRST_SURROGATE) << SURROGATE_BITS) + low -
                   FIRST_LOW_SURROGATE;
        }
    }
    return !code_point || is_surrogate(code_point) ? REPLACEMENT : code_point;
}

/* Pass over white space, and return the byte after it without taking that. */
static int peek(Cursor *cursor)
{
    for (; !cursor->state && cursor->at < cursor->size; cursor->at++) {
        int byte = cursor->data[cursor->at];

        if (!byte || !strchr(" \t\n\r", byte))
            return byte;
    }
    return END_OF_TEXT;
}

static int take_symbol(Cursor *cursor, const char *choices)
{
    peek(cursor);
    return choices[take_choice(cursor, choices)];
}

/* Most of a large text is ASCII that stands for itself. */
static void pass_plain_text(Cursor *cursor)
{
    size_t at = cursor->at;

    while (at < cursor->size && cursor->data[at] >= ' ' &&
           cursor->data[at] < CONTINUATION && cursor->data[at] != '"' &&
           cursor->data[at] != '\\')
        at++;
    cursor->at = at;
}

static const char *take_text(Cursor *cursor, Output *out)
{
    const char *text = out->at;

    take_symbol(cursor, "\"");
    for (int code_point;
         !cursor->state && (code_point = take_utf8(cursor)) != '"';) {
        if (code_point < ' ')
            cursor->state = CORRUPT;
        put_utf8(cursor, out,
                 code_point == '\\' ? take_escape(cursor) : code_point);
        if (!out->at)
            pass_plain_text(cursor);
    }
    put_utf8(cursor, out, 0);
    return text;
}

/* Return false, with the cursor at the end, if there are no more. */
static bool take_tag(Cursor *cursor, const char *starts, mlw_tag *tag,
                     Output out)
{
    int start = take_symbol(cursor, starts);

    if (start == '{' && peek(cursor) == '}')
        start = take_symbol(cursor, "}");

    if (start == '}') {
        if (peek(cursor) != END_OF_TEXT)
            cursor->state = CORRUPT;
        return false;
    }

    tag->name = take_text(cursor, &out);
    take_symbol(cursor, ":");
    tag->value = take_text(cursor, &out);
    return !cursor->state;
}

bool mlw_are_valid_tags(mlw_bytes json)
{
    Cursor cursor = cursor_in(json.data, json.size);
    mlw_tag tag;

    for (const char *starts = "{";
         json.size && take_tag(&cursor, starts, &tag, (Output){NULL, NULL});)
        starts = ",}";
    return !cursor.state;
}

int mlw_next_tag(mlw_bytes *tags, mlw_tag *tag, char *text, size_t text_size)
{
    if (tags && !tags->size)
        return 0;
    if (!tags || !tags->data || !tag || !text)
        return MLW_ERROR_ARGUMENT;

    Cursor cursor = cursor_in(tags->data, tags->size);
    bool found =
        take_tag(&cursor, "{,}", tag, (Output){text, text + text_size});

    if (cursor.state)
        return text_size < tags->size ? MLW_ERROR_MEMORY : MLW_ERROR_TAGS;

    *tags = (mlw_bytes){tags->data + cursor.at, tags->size - cursor.at};
    return found;
}

typedef struct {
    mlw_write_function write;
    void *context;
    size_t size;
    bool failed;
} Sink;

static void give(Sink *sink, const void *bytes, size_t size)
{
    sink->size += size;
    if (sink->write && !sink->failed)
        sink->failed = !sink->write(sink->context, bytes, size);
}

/* Return false if the text is not UTF-8. */
static bool give_text(Sink *sink, const char *text)
{
    Cursor cursor = cursor_in((const uint8_t *)text, strlen(text));

    give(sink, "\"", 1);
    while (!cursor.state && cursor.at < cursor.size) {
        size_t start = cursor.at;
        int code_point = take_utf8(&cursor);

        if (code_point < ' ') {
            char escape[] = {'\\',
                             'u',
                             '0',
                             '0',
                             (char)('0' + code_point / 16),
                             "0123456789abcdef"[code_point % 16]};

            give(sink, escape, sizeof escape);
            continue;
        }

        if (code_point == '"' || code_point == '\\')
            give(sink, "\\", 1);
        give(sink, text + start, cursor.at - start);
    }
    give(sink, "\"", 1);
    return !cursor.state;
}

int mlw_write_tags(const mlw_tag *tags, size_t count, mlw_write_function write,
                   void *context)
{
    Sink sink = {write, context, 0, false};
    bool valid = count <= MAX_WRITTEN_TAGS && (tags || !count);

    for (size_t i = 0; valid && i < count; i++) {
        if (!tags[i].name || !tags[i].value)
            return MLW_ERROR_TAGS;

        give(&sink, i ? "," : "{", 1);
        valid &= give_text(&sink, tags[i].name);
        give(&sink, ":", 1);
        valid &= give_text(&sink, tags[i].value) && sink.size < MAX_TAG_BYTES;

        for (size_t earlier = 0; earlier < i; earlier++)
            valid &= strcmp(tags[earlier].name, tags[i].name) != 0;
    }

    if (valid && count)
        give(&sink, "}", 1);
    return !valid        ? MLW_ERROR_TAGS
           : sink.failed ? MLW_ERROR_IO
                         : (int)sink.size;
}
