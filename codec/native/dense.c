/* The integer layer: Q8 values times Q12 weights, summed modulo 2^32, rounded and saturated to Q8.
 * The order of an integer sum does not matter, so every version here gives the same bits.
 *
 * A weight is an int8 times its output's step. Two share an int16, as 256 * upper + lower, so that they stay in
 * the cache and need no unpacking: the sum over the lower ones is that over the whole less 256 times the upper's. */
#include <stdlib.h>
#include <string.h>

#include "melwire.h"

enum { GROUP = 16, UPPER = GROUP / 2 }; /* outputs; the last half of a group has the upper bytes */

bool dense_portable;

/* Weights are laid out as (block of outputs, pair of inputs, group, lower output, input of the pair). */
bool layer_init(Layer *layer, int inputs, int outputs, const int8_t *weights, const int32_t *steps, const int32_t *biases) {
    layer->inputs = inputs, layer->outputs = PADDED(outputs);
    layer->biases = calloc(1, layer->outputs * (2 * sizeof *biases + inputs) + CACHE_LINE);
    if (!layer->biases) return false;
    layer->steps = layer->biases + layer->outputs, layer->weights = line_after(layer->steps + layer->outputs);
    for (int o = 0; o < outputs; o++) {
        layer->steps[o] = steps[o], layer->biases[o] = (int32_t)((uint32_t)biases[o] + 2048);
        int16_t *first = layer->weights + o / DENSE_BLOCK * GROUP * inputs + (o & GROUP) + o % UPPER * 2;
        for (int i = 0; i < inputs; i++)
            first[i / 2 * DENSE_BLOCK + i % 2] += (int16_t)(clamp(weights[o * inputs + i], -127, 127) * (o & UPPER ? 256 : 1));
    }
    return true;
}

static const int16_t *weights_from(const Layer *layer, int output) {
    return layer->weights + output / DENSE_BLOCK * GROUP * layer->inputs + (output & GROUP);
}

static void block_portable(const Layer *layer, const Part *part, int row, int first, int16_t *out) {
    const int16_t *w = weights_from(layer, first);
    uint32_t whole[DENSE_BLOCK / 2] = {0}, upper[DENSE_BLOCK / 2] = {0};
    for (int done = 0; done < layer->inputs; done += part->width, part++) {
        const int16_t *x = part->values + row * part->stride;
        for (int i = 0; i < part->width; i += 2, w += DENSE_BLOCK)
            for (int o = 0; o < DENSE_BLOCK / 2; o++) {
                int16_t a = (int16_t)(w[2 * o] + 128) >> 8, b = (int16_t)(w[2 * o + 1] + 128) >> 8;
                whole[o] += (uint32_t)(x[i] * w[2 * o]) + (uint32_t)(x[i + 1] * w[2 * o + 1]);
                upper[o] += (uint32_t)(x[i] * a) + (uint32_t)(x[i + 1] * b);
            }
    }
    for (int o = 0; o < DENSE_BLOCK; o++) {
        int shared = o / GROUP * UPPER + o % UPPER;
        uint32_t sum = o & UPPER ? upper[shared] : whole[shared] - 256 * upper[shared];
        sum = sum * (uint32_t)layer->steps[first + o] + (uint32_t)layer->biases[first + o];
        out[row * layer->outputs + first + o] = (int16_t)clamp((int32_t)sum >> 12, INT16_MIN, INT16_MAX);
    }
}

#if defined(__x86_64__) && defined(__GNUC__)
#include <immintrin.h>
#define AVX2 __attribute__((target("avx2")))
#define LOAD(address) _mm256_loadu_si256((const __m256i *)(address))

enum { TILE_ROWS = 5 }; /* with a group each, their sums fill the registers */
typedef struct { __m256i whole, upper; } Group;
typedef uint32_t Words __attribute__((vector_size(32)));
typedef struct { Words whole, upper; } Sums;

AVX2 INLINE Group load_group(const int16_t *weights) {
    __m256i whole = LOAD(weights);
    __asm__("" : "+x"(whole)); /* or GCC loads it again for each use */
    return (Group){whole, _mm256_mulhrs_epi16(whole, _mm256_set1_epi16(128))};
}

AVX2 INLINE void accumulate(Sums *sums, Group weights, int32_t pair) {
    sums->whole += (Words)_mm256_madd_epi16(_mm256_set1_epi32(pair), weights.whole);
    sums->upper += (Words)_mm256_madd_epi16(_mm256_set1_epi32(pair), weights.upper);
    __asm__ volatile("" : "+x"(sums->whole), "+x"(sums->upper)); /* or GCC multiplies far ahead, and spills */
}

AVX2 INLINE __m256i to_q8(const Layer *layer, int first, Words sums) {
    return _mm256_srai_epi32((__m256i)(sums * (Words)LOAD(layer->steps + first) + (Words)LOAD(layer->biases + first)), 12);
}

AVX2 INLINE void store_group(const Layer *layer, int first, Sums sums, int16_t *row) {
    __m256i both = _mm256_packs_epi32(to_q8(layer, first, sums.whole - 256 * sums.upper), to_q8(layer, first + UPPER, sums.upper));
    _mm256_storeu_si256((__m256i *)(row + first), _mm256_permute4x64_epi64(both, 0xd8));
}

AVX2 INLINE void tile_avx2(const Layer *layer, const Part *part, int row, const int rows, int first, const int groups,
                           int16_t *out) {
    const int16_t *weights = weights_from(layer, first);
    Sums sums[TILE_ROWS][2] = {0};
    Group loaded[2];
    for (int done = 0; done < layer->inputs; done += part->width, part++) {
        const int16_t *x = part->values + row * part->stride;
        for (int i = 0; i < part->width; i += 2, weights += DENSE_BLOCK) {
            for (int g = 0; g < groups; g++) loaded[g] = load_group(weights + GROUP * g);
            for (int r = 0; r < rows; r++) {
                int32_t pair;
                memcpy(&pair, x + r * part->stride + i, sizeof pair);
                for (int g = 0; g < groups; g++) accumulate(&sums[r][g], loaded[g], pair);
            }
        }
    }
    for (int r = 0; r < rows; r++)
        for (int g = 0; g < groups; g++) store_group(layer, first + GROUP * g, sums[r][g], out + (row + r) * layer->outputs);
}

typedef struct { int32_t values, offset; } Pair;

AVX2 INLINE void sparse_tile_avx2(const Layer *layer, const Pair *pair, const Pair *end, int first, const int blocks,
                                  int16_t *out) {
    const int16_t *weights[] = {weights_from(layer, first), weights_from(layer, first + DENSE_BLOCK)};
    Sums sums[4] = {0};
    for (; pair < end; pair++)
        for (int g = 0; g < 2 * blocks; g++)
            accumulate(sums + g, load_group(weights[g / 2] + g % 2 * GROUP + pair->offset), pair->values);
    for (int g = 0; g < 2 * blocks; g++) store_group(layer, first + GROUP * g, sums[g], out);
}

/* For one row, it pays to leave out the weights that meet two zeros. */
AVX2 static void row_avx2(const Layer *layer, const Part *part, int16_t *out) {
    Pair pairs[MAX_LAYER_INPUTS / 2 + 1], *end = pairs;
    for (int done = 0; done < layer->inputs; done += part->width, part++)
        for (int i = 0, width = part->width; i < width; i += 2) {
            int32_t values;
            memcpy(&values, part->values + i, sizeof values);
            *end = (Pair){values, (done + i) * GROUP};
            end += values != 0;
        }
    int first = 0;
    for (; first + DENSE_BLOCK < layer->outputs; first += 2 * DENSE_BLOCK) sparse_tile_avx2(layer, pairs, end, first, 2, out);
    if (first < layer->outputs) sparse_tile_avx2(layer, pairs, end, first, 1, out);
}

AVX2 static void dense_avx2(const Layer *layer, const Part *parts, int rows, int16_t *out) {
    if (rows == 1) {
        row_avx2(layer, parts, out);
        return;
    }
    for (int first = 0; first < layer->outputs; first += DENSE_BLOCK) {
        int row = 0;
        for (; row + TILE_ROWS <= rows; row += TILE_ROWS)
            for (int g = 0; g < 2; g++) tile_avx2(layer, parts, row, TILE_ROWS, first + GROUP * g, 1, out);
        for (; row + 2 <= rows; row += 2) tile_avx2(layer, parts, row, 2, first, 2, out);
        if (row < rows) tile_avx2(layer, parts, row, 1, first, 2, out);
    }
}
#endif

void dense(const Layer *layer, const Part *parts, int rows, int16_t *out) {
#ifdef AVX2
    if (!dense_portable && __builtin_cpu_supports("avx2")) {
        dense_avx2(layer, parts, rows, out);
        return;
    }
#endif
    for (int first = 0; first < layer->outputs; first += DENSE_BLOCK)
        for (int row = 0; row < rows; row++) block_portable(layer, parts, row, first, out);
}
