/* The float layer of the built-in engine: outputs = weights * inputs + biases.
 *
 * Weights lie in panels of 16 outputs, input by input, so that a tile of a few
 * rows and panels keeps its sums in registers while it reads straight through
 * them. They stay 16-bit where the processor can widen them as it loads, since
 * a single row waits on little but memory. Each sum takes its inputs in order,
 * so a row's result does not depend on the rows that are run with it. */
#pragma once

#include "arena.h"
#include "floats.h"

enum {
    PANEL = 16
};

/* Some columns of a layer's input. */
typedef struct {
    const float *values;
    int width, stride;
} Columns;

enum Finish {
    STORE,
    RECTIFY,
    ADD_TO_OUTPUT,
};

typedef struct {
    Columns parts[2]; /* side by side; the second may have no width */
    int rows;
    int first_output, end_output; /* their panels are computed whole */
    enum Finish finish;
    float *out;     /* (row, output) */
    bool is_sparse; /* it has one part, of which most values are 0 */
} Product;

typedef struct Linear Linear;
typedef void Multiply(const Linear *layer, const Product *product);

struct Linear {
    Multiply *run;
    bool has_halves; /* or the weights are floats */
    int inputs, outputs;
    void *weights;
    float *biases;
};

Multiply mlw_linear_avx2, mlw_linear_portable;

void mlw_linear_lay_out(Linear *layer, int inputs, int outputs, Arena *arena);

/* The arrays are little-endian 16-bit floats. `biases` may be NULL. */
void mlw_linear_init(Linear *layer, const uint8_t *weights,
                     const uint8_t *biases);

float mlw_half_at(const uint8_t *halves, size_t index);

INLINE Product whole_product(const Linear *layer, const float *inputs, int rows,
                             enum Finish finish, float *out)
{
    return (Product){
        .parts = {{inputs, layer->inputs, layer->inputs}, {inputs, 0, 0}},
        .rows = rows,
        .end_output = layer->outputs,
        .finish = finish,
        .out = out,
    };
}

/* Run all of a layer on `rows` rows. */
INLINE void linear(const Linear *layer, const float *inputs, int rows,
                   enum Finish finish, float *out)
{
    Product product = whole_product(layer, inputs, rows, finish, out);

    layer->run(layer, &product);
}
