/* A model's flat weights: an index, and then the tensors that it points to.
 * docs/format.md specifies them. */
#pragma once

#include "common.h"

enum {
    FLAT_VERSION = 1,
    FLAT_VERSION_AT = 4,
    FLAT_CHECKSUM_AT = 8,
    FLAT_ID_AT = 12,
    FLAT_FIELDS_AT = FLAT_ID_AT + MLW_MODEL_ID_BYTES,
    HALF_BYTES = 2,
    ANY_COUNT = 0,
};

/* Reads the index in order. After a failure, it gives zeros. */
typedef struct {
    mlw_bytes flat;
    size_t at;
    bool failed;
} FlatIndex;

typedef struct {
    const uint8_t *data;
    int rows, columns;
} Tensor;

INLINE uint32_t next_field(FlatIndex *index)
{
    index->failed |= index->flat.size < index->at + 4;
    index->at += 4;
    return index->failed ? 0
                         : little_endian_32(index->flat.data + index->at - 4);
}

/* Take a tensor that must have these counts, unless they are ANY_COUNT. */
INLINE Tensor next_tensor(FlatIndex *index, int rows, int columns,
                          int item_bytes)
{
    enum {
        MAX_FREE_COUNT = 2048
    };

    uint64_t offset = next_field(index);
    uint32_t found_rows = next_field(index);
    uint32_t found_columns = next_field(index);

    index->failed |=
        rows ? found_rows != (uint32_t)rows : found_rows - 1 >= MAX_FREE_COUNT;
    index->failed |= columns ? found_columns != (uint32_t)columns
                             : found_columns - 1 >= MAX_FREE_COUNT;
    index->failed |=
        offset + (uint64_t)found_rows * found_columns * item_bytes >
        index->flat.size;

    if (index->failed)
        return (Tensor){NULL, 0, 0};
    return (Tensor){index->flat.data + offset, (int)found_rows,
                    (int)found_columns};
}
