/* The float layer in tiles. A file that includes this defines:
 *
 *   MULTIPLY, the function's name, and TARGET, its attributes;
 *   Weight, as it is stored, and Floats, a vector;
 *   load, which widens a vector of weights, and add_product;
 *   TALL_ROWS, the height of a tile of one panel;
 *   and SHORT_TILES for the rows that are left, each as TILE(rows, panels). */

enum {
    FLOATS_EACH = sizeof(Floats) / sizeof(float),
    PANEL_VECTORS = PANEL / FLOATS_EACH,
    MAX_TILE_PANELS = 4,
    MAX_SPARSE_INPUTS = 1024,
    MAX_SHORT_ROWS = TALL_ROWS > 2 ? 2 : 1,
};

#ifdef __GNUC__
#define UNROLLED _Pragma("GCC unroll 16")
#else
#define UNROLLED
#endif

TARGET INLINE void store(enum Finish finish, const float *sums, int count,
                         float *restrict out)
{
    if (finish == STORE)
        memcpy(out, sums, count * sizeof *out);

    for (int i = 0; finish == RECTIFY && i < count; i++)
        out[i] = sums[i] > 0 ? sums[i] : 0;

    for (int i = 0; finish == ADD_TO_OUTPUT && i < count; i++)
        out[i] += sums[i];
}

/* The inputs of one row that are not 0. */
typedef struct {
    int count;
    int places[MAX_SPARSE_INPUTS];
} Used;

/* Without `used`, every input counts. */
TARGET INLINE void tile(const Linear *layer, const Product *product, int row,
                        const int rows, int panel, const int panels,
                        const Used *used)
{
    const ptrdiff_t panel_weights = (ptrdiff_t)layer->inputs * PANEL;
    const Weight *weights =
        (const Weight *)layer->weights + panel * panel_weights;
    const int vectors = panels * PANEL_VECTORS;
    const int first = panel * PANEL;
    Floats sums[TALL_ROWS][MAX_TILE_PANELS * PANEL_VECTORS];

    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            memcpy(&sums[r][v], layer->biases + first + v * FLOATS_EACH,
                   sizeof(Floats));
    }

    for (const Columns *part = product->parts;
         part < product->parts + (used ? 1 : 2); part++) {
        const ptrdiff_t stride = part->stride;
        const float *x = part->values + row * stride;

        for (int at = 0; at < (used ? used->count : part->width); at++) {
            ptrdiff_t i = used ? used->places[at] : at;

            UNROLLED
            for (int v = 0; v < vectors; v++) {
                Floats w = load(weights + i * PANEL +
                                v / PANEL_VECTORS * panel_weights +
                                v % PANEL_VECTORS * FLOATS_EACH);

                UNROLLED
                for (int r = 0; r < rows; r++)
                    sums[r][v] = add_product(sums[r][v], w, x[r * stride + i]);
            }
        }
        weights += part->width * PANEL;
    }

    float results[TALL_ROWS][MAX_TILE_PANELS * PANEL];

    UNROLLED
    for (int r = 0; r < rows; r++) {
        UNROLLED
        for (int v = 0; v < vectors; v++)
            memcpy(results[r] + v * FLOATS_EACH, &sums[r][v], sizeof(Floats));
    }

    for (int r = 0; r < rows; r++) {
        float *out = product->out + (row + r) * layer->outputs + first;

        if (first + panels * PANEL <= layer->outputs)
            store(product->finish, results[r], panels * PANEL, out);
        else
            store(product->finish, results[r], layer->outputs - first, out);
    }
}

#define TILE(ROWS, PANELS)                                                     \
    for (; height == ROWS && panel + PANELS <= end; panel += PANELS)           \
        tile(layer, product, row, ROWS, panel, PANELS, used);

/* Rows seldom have their zeros in the same places, so each goes alone. */
TARGET INLINE void multiply_sparse(const Linear *layer, const Product *product,
                                   int first, int end)
{
    const Columns *part = product->parts;
    const int height = 1;
    Used list, *used = &list;

    for (int row = 0; row < product->rows; row++) {
        const float *x = part->values + row * part->stride;
        int panel = first, count = 0;

        for (int i = 0; i < part->width; i++) {
            list.places[count] = i;
            count += bits_of(x[i]) != 0;
        }
        list.count = count;
        SHORT_TILES
    }
}

TARGET void MULTIPLY(const Linear *layer, const Product *product)
{
    const Used *used = NULL;
    int first = product->first_output / PANEL;
    int end = (product->end_output + PANEL - 1) / PANEL;
    int tall_rows = product->rows / TALL_ROWS * TALL_ROWS;

    if (product->is_sparse && layer->inputs <= MAX_SPARSE_INPUTS) {
        multiply_sparse(layer, product, first, end);
        return;
    }

    /* A panel stays in the nearest cache for all of the rows. */
    for (int panel = first; panel < end; panel++)
        for (int row = 0; row < tall_rows; row += TALL_ROWS)
            tile(layer, product, row, TALL_ROWS, panel, 1, used);

    for (int row = tall_rows, height; row < product->rows; row += height) {
        int panel = first;

        height = smaller(product->rows - row, MAX_SHORT_ROWS);
        SHORT_TILES
    }
}
