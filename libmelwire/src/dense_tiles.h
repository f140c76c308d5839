/* The integer layer in tiles of rows and outputs, whose sums fill the
 * registers. A file that includes this defines:
 *
 *   DENSE, the function's name, and TARGET, its attributes;
 *   Shorts, a vector of int16, and Sum, which gathers its products;
 *   load, each_pair (a pair of inputs in every lane), upper_bytes,
 *   add_products and store_q8;
 *   TILES, from the tallest and widest, each as TILE(rows, vectors);
 *   and, if it can do better than the loop below, list_pairs with OWN_LIST. */

enum {
    MAX_ROWS = 5,
    MAX_VECTORS = 6,
    OUTPUTS_EACH = sizeof(Shorts) / sizeof(int16_t),
    PADDING = 32,
    MAX_INPUT_PAIRS = (MAX_DENSE_INPUTS + PADDING) / 2,
};

typedef struct {
    union {
        int16_t values[2 * MAX_INPUT_PAIRS];
        int32_t pairs[MAX_INPUT_PAIRS];
    } rows[MAX_ROWS];
    int32_t used[MAX_INPUT_PAIRS]; /* the pairs that are not all zero */
    int32_t count;
    uint32_t offsets[MAX_ROWS]; /* what LOWER_OFFSET adds to a row's sums */
} Inputs;

#ifndef OWN_LIST
TARGET INLINE int list_pairs(const int32_t *pairs, int count, int32_t *used)
{
    int found = 0;

    for (int pair = 0; pair < count; pair++) {
        used[found] = pair;
        found += pairs[pair] != 0;
    }
    return found;
}
#endif

TARGET static void gather(const Layer *layer, const Part *parts, int row,
                          int rows, Inputs *inputs)
{
    int32_t any[MAX_INPUT_PAIRS];
    int padded = ROUNDED_UP(layer->inputs, PADDING);

    for (int r = 0; r < rows; r++) {
        int16_t *values = inputs->rows[r].values;
        int32_t total = 0;

        memset(values + padded - PADDING, 0, PADDING * sizeof *values);
        join_parts(layer, parts, row + r, values);

        for (int pair = 0; pair < padded / 2; pair++) {
            int32_t both = inputs->rows[r].pairs[pair];

            total += (both >> 16) + (int16_t)both;
            any[pair] = r ? any[pair] | both : both;
        }
        inputs->offsets[r] = LOWER_OFFSET * (uint32_t)total;
    }
    inputs->count = list_pairs(any, padded / 2, inputs->used);
}

TARGET INLINE void tile(const Layer *layer, const Inputs *inputs,
                        const int rows, int first, const int vectors,
                        int16_t *out)
{
    Sum whole[MAX_ROWS][MAX_VECTORS], upper[MAX_ROWS][MAX_VECTORS];
    const ptrdiff_t outputs = layer->outputs;
    const int16_t *weights = layer->weights + first;

    for (int r = 0; r < rows; r++)
        for (int v = 0; v < vectors; v++)
            whole[r][v] = upper[r][v] = (Sum){0};

    for (int at = 0; at < inputs->count; at++) {
        ptrdiff_t pair = inputs->used[at];

        for (int v = 0; v < vectors; v++) {
            Shorts both = load(weights + pair * outputs + v * OUTPUTS_EACH);
            Shorts high = upper_bytes(both);

            for (int r = 0; r < rows; r++) {
                Shorts x = each_pair(inputs->rows[r].pairs[pair]);

                whole[r][v] = add_products(whole[r][v], x, both);
                upper[r][v] = add_products(upper[r][v], x, high);
            }
        }
    }

    for (int r = 0; r < rows; r++)
        for (int v = 0, at = first; v < vectors; v++, at += OUTPUTS_EACH)
            store_q8(layer, at / 2, whole[r][v], upper[r][v],
                     inputs->offsets[r], out + r * outputs + at);
}

#define TILE(ROWS, VECTORS)                                                    \
    for (; height == ROWS && first + VECTORS * OUTPUTS_EACH <= layer->outputs; \
         first += VECTORS * OUTPUTS_EACH)                                      \
        tile(layer, &inputs, ROWS, first, VECTORS, out + row * layer->outputs);

TARGET void DENSE(const Layer *layer, const Part *parts, int rows, int16_t *out)
{
    _Alignas(CACHE_LINE) Inputs inputs;

    for (int row = 0, height; row < rows; row += height) {
        int first = 0;

        height = rows - row >= MAX_ROWS ? MAX_ROWS : smaller(rows - row, 2);
        gather(layer, parts, row, height, &inputs);
        TILES
    }
}
