/* A range coder.
 *
 * The message is a fraction. Each symbol narrows the interval that holds it to
 * the symbol's share, and bytes leave as soon as the interval is narrow enough
 * to fix them. The reader sees zeros after the last byte, so the writer drops
 * trailing zeros, and a run of first symbols is free.
 *
 * Each `code_` function serves both directions: it writes `value`, or ignores
 * it and reads. So a layer is written down once, and both ends agree. */
#pragma once

#include "common.h"

enum {
    READ,
    WRITE,
};

enum {
    SYMBOLS = 25,
    ESCAPE = SYMBOLS - 1, /* stands for itself and all larger values */
    MAX_ESCAPE_BITS = 24,

    /* A table has cumulative frequencies, then the count of raw low bits. */
    TABLE_SHIFT = SYMBOLS + 1,
    TABLE_SIZE = SYMBOLS + 2,
    MAX_TABLE_SHIFT = 12,

    TOTAL_FREQUENCY = 1 << 16,
    LEAST_WIDTH = 1 << 24,
    READ_AHEAD_BYTES = 3, /* of the reader, past the writer's last byte */
};

/* The frequency of `false`, for a flag that is true `times` in `of`. */
#define TRUE_IN(times, of) (TOTAL_FREQUENCY - TOTAL_FREQUENCY / (of) * (times))
#define EVEN_ODDS TRUE_IN(1, 2)

typedef struct {
    uint64_t low; /* when reading, the message less the interval's start */
    uint32_t width;
    uint8_t *bytes;
    size_t at, size;
    bool failed; /* the output did not fit, or the input is impossible */
} Range;

INLINE uint8_t next_byte(Range *range)
{
    size_t at = range->at++;

    return at < range->size ? range->bytes[at] : 0;
}

INLINE Range range_writer(uint8_t *bytes, size_t size)
{
    return (Range){0, UINT32_MAX, bytes, 0, size, false};
}

INLINE Range range_reader(mlw_bytes message)
{
    Range range = range_writer((uint8_t *)message.data, message.size);

    for (int i = 0; i < 4; i++)
        range.low = range.low << 8 | next_byte(&range);

    if (range.low >= range.width) {
        range.failed = true;
        range.low = 0;
    }
    return range;
}

INLINE void shift_out(Range *range)
{
    if (range->at == range->size) {
        range->failed = true;
    } else {
        size_t at = range->low >> 32 ? range->at : 0;

        while (at > 0 && ++range->bytes[--at] == 0)
            continue; /* the carry */
        range->bytes[range->at++] = (uint8_t)(range->low >> 24);
    }
    range->low = (range->low & (LEAST_WIDTH - 1)) << 8;
}

INLINE uint32_t share(const Range *range, uint32_t frequency)
{
    return (uint32_t)((uint64_t)range->width * frequency >> 16);
}

INLINE void narrow(Range *range, int direction, uint32_t start, uint32_t end)
{
    range->low = direction == WRITE ? range->low + start : range->low - start;
    range->width = end - start;

    for (; range->width < LEAST_WIDTH; range->width <<= 8) {
        if (direction == WRITE)
            shift_out(range);
        else
            range->low = range->low << 8 | next_byte(range);
    }
}

/* End on the value in the interval that has the most trailing zeros. Return the
 * message's size. */
INLINE size_t range_close(Range *range)
{
    uint64_t mask = UINT32_MAX;

    while (((range->low + mask) & ~mask) >= range->low + range->width)
        mask >>= 8;
    range->low = (range->low + mask) & ~mask;
    shift_out(range);

    while (range->at > 0 && range->bytes[range->at - 1] == 0)
        range->at--;
    return range->at;
}

INLINE double range_bytes_read(const Range *range)
{
    double unread = READ_AHEAD_BYTES;

    for (uint32_t width = range->width >> 24; width > 1; width >>= 1)
        unread += 0.125;
    return (double)range->at - unread;
}

INLINE bool code_flag(Range *range, int direction, uint32_t false_frequency,
                      bool value)
{
    uint32_t edge = share(range, false_frequency);

    if (direction == READ)
        value = range->low >= edge;

    /* Signs are coin flips, so a branch would be mispredicted. */
    uint32_t mask = 0u - value;

    narrow(range, direction, edge & mask,
           edge + ((range->width - edge) & mask));
    return value;
}

/* Equally likely bits, at most 16. */
INLINE uint32_t code_bits(Range *range, int direction, int count,
                          uint32_t value)
{
    uint64_t width = range->width;

    if (direction == READ)
        value = (uint32_t)((((range->low + 1) << count) - 1) / width);

    narrow(range, direction, (uint32_t)(width * value >> count),
           (uint32_t)(width * (value + 1) >> count));
    return value;
}

INLINE int code_field(Range *range, int direction, int bits, int value)
{
    return (int)code_bits(range, direction, bits, (uint32_t)value);
}

/* An Elias gamma code of value + 1. */
INLINE uint32_t code_escape(Range *range, int direction, uint32_t value)
{
    uint32_t found = 1;
    int bits = 0;

    while (code_flag(range, direction, EVEN_ODDS, (value + 1) >> (bits + 1))) {
        if (++bits > MAX_ESCAPE_BITS) {
            range->failed = true;
            return 0;
        }
    }

    while (bits--) {
        bool bit = (value + 1) >> bits & 1;

        found = found << 1 | code_flag(range, direction, EVEN_ODDS, bit);
    }
    return found - 1;
}

/* `table` is for the value without its `shift` low bits, which go raw. */
INLINE uint32_t code_value(Range *range, int direction, const uint32_t *table,
                           int shift, uint32_t value)
{
    uint32_t high = value >> shift;
    uint32_t symbol = 0;
    uint32_t start = 0;
    uint32_t end = share(range, table[1]);

    if (direction == READ) {
        while (range->low >= end) {
            start = end;
            end = share(range, table[++symbol + 1]);
        }
    } else {
        symbol = high < ESCAPE ? high : ESCAPE;
        start = share(range, table[symbol]);
        end = share(range, table[symbol + 1]);
    }
    narrow(range, direction, start, end);

    if (symbol == ESCAPE)
        symbol += code_escape(range, direction, high - ESCAPE);
    if (!shift)
        return symbol;

    if (symbol >> (MAX_ESCAPE_BITS + 1 - shift)) {
        range->failed = true;
        symbol = 0;
    }
    return symbol << shift |
           code_bits(range, direction, shift, value & ((1u << shift) - 1));
}

INLINE uint32_t code_by_table(Range *range, int direction,
                              const uint32_t *table, uint32_t value)
{
    return code_value(range, direction, table, (int)table[TABLE_SHIFT], value);
}

/* Whether the frequencies rise strictly, so that every symbol can occur. */
INLINE bool is_valid_table(const uint32_t *table)
{
    bool valid = table[0] == 0 && table[SYMBOLS] == TOTAL_FREQUENCY;

    for (int i = 0; i < SYMBOLS; i++)
        valid &= table[i] < table[i + 1];
    return valid;
}
