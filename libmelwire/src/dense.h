/* The integer layer: Q8 values times Q12 weights, summed modulo 2^32, rounded
 * and saturated to Q8. The order of an integer sum does not matter, so every
 * version gives the same bits.
 *
 * A weight is an int8 times its output's step. Two share an int16, as
 * 256 * upper + lower + 128, so that they stay in the cache and one shift
 * unpacks them: the sum over the lower ones follows from those over the whole
 * and the upper. Weights are laid out as (pair of inputs, lane, input of the
 * pair). Four lanes hold eight outputs, the lower ones first, so vectors of any
 * width pack their results in order. Steps and biases are laid out as (upper or
 * not, lane). */
#pragma once

#include "arena.h"
#include "fixed_point.h"
#include "format.h"

enum {
    DENSE_BLOCK = 32, /* outputs are padded to a multiple of it */
    MAX_DENSE_INPUTS = 2 * MAX_WIDTH,
    WEIGHT_BITS = 12,
    LOWER_OFFSET = 128,
};

#define PADDED(outputs) ROUNDED_UP(outputs, DENSE_BLOCK)

/* Some columns of a layer's input. */
typedef struct {
    const int16_t *values;
    int width, stride;
} Part;

typedef struct Layer Layer;
typedef void Dense(const Layer *layer, const Part *parts, int rows,
                   int16_t *out);

struct Layer {
    Dense *run;
    int inputs, outputs;
    int16_t *weights;
    int32_t *biases, *steps;
};

/* The versions, from the fastest down. */
enum {
    DENSE_AVX512,
    DENSE_AVX_VNNI,
    DENSE_AVX2,
    DENSE_NEON_DOT,
    DENSE_BASELINE,
    DENSE_PORTABLE,
    DENSE_VERSIONS,
};

Dense mlw_dense_avx512, mlw_dense_avx_vnni, mlw_dense_avx2;
Dense mlw_dense_neon_dot, mlw_dense_baseline;

#if defined(HAS_AVX2) && !defined(__clang__) && __GNUC__ >= 11
#define HAS_AVX_VNNI
#endif
#if defined(__x86_64__) || defined(_M_X64)
#define HAS_SSE2
#elif defined(__aarch64__)
#define HAS_NEON
#elif defined(__wasm_simd128__)
#define HAS_WASM_SIMD
#endif
#if defined(HAS_NEON) && (defined(__ARM_FEATURE_DOTPROD) ||                    \
                          (defined(__linux__) && !defined(__clang__)))
#define HAS_NEON_DOT
#endif

/* Return NULL if this build or this processor lacks that version. */
Dense *mlw_dense_version(int version);

void mlw_layer_lay_out(Layer *layer, int inputs, int outputs, Arena *arena);

/* The arrays are a pack's: int8 weights, and little-endian int32. */
void mlw_layer_init(Layer *layer, int outputs, const uint8_t *weights,
                    const uint8_t *steps, const uint8_t *biases);

INLINE void dense(const Layer *layer, const Part *parts, int rows, int16_t *out)
{
    layer->run(layer, parts, rows, out);
}

/* Copy a row's parts side by side. */
INLINE void join_parts(const Layer *layer, const Part *part, int row,
                       int16_t *inputs)
{
    for (int done = 0; done < layer->inputs; done += part->width, part++)
        memcpy(inputs + done, part->values + row * part->stride,
               part->width * sizeof *inputs);
}
