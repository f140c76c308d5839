/* The integer layer's weights, its portable version, and the choice of one. */
#include "dense.h"

#if defined(HAS_NEON_DOT) && !defined(__ARM_FEATURE_DOTPROD)
#include <sys/auxv.h>
#define HAS_DOT_PRODUCTS (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
#else
#define HAS_DOT_PRODUCTS true
#endif

INLINE int lane_of(int output)
{
    return output / 8 * 4 + output % 4;
}

INLINE bool is_upper(int output)
{
    return output & 4;
}

INLINE int step_index(const Layer *layer, int output)
{
    return is_upper(output) * layer->outputs / 2 + lane_of(output);
}

INLINE int weight_index(const Layer *layer, int input, int output)
{
    return input / 2 * layer->outputs + 2 * lane_of(output) + input % 2;
}

/* Sum over one pair of inputs at a time, in a loop that compilers vectorise. */
static void dense_portable(const Layer *layer, const Part *parts, int rows,
                           int16_t *out)
{
    enum {
        BLOCK_LANES = DENSE_BLOCK / 2
    };

    for (int row = 0; row < rows; row++, out += layer->outputs) {
        int16_t inputs[MAX_DENSE_INPUTS];

        join_parts(layer, parts, row, inputs);
        for (int first = 0; first < layer->outputs; first += DENSE_BLOCK) {
            uint32_t sums[2][BLOCK_LANES] = {{0}};

            for (int i = 0; i < layer->inputs; i++) {
                const int16_t *weights =
                    layer->weights + weight_index(layer, i, first);

                for (int lane = 0; inputs[i] && lane < BLOCK_LANES; lane++) {
                    int both = weights[2 * lane];

                    sums[0][lane] +=
                        (uint32_t)(inputs[i] * ((both & 255) - LOWER_OFFSET));
                    sums[1][lane] += (uint32_t)(inputs[i] * (both >> 8));
                }
            }

            for (int output = 0; output < DENSE_BLOCK; output++) {
                int at = step_index(layer, first + output);
                uint32_t sum = sums[is_upper(output)][lane_of(output)];

                sum = sum * (uint32_t)layer->steps[at] +
                      (uint32_t)layer->biases[at];
                out[first + output] = saturate_16((int32_t)sum >> WEIGHT_BITS);
            }
        }
    }
}

Dense *mlw_dense_version(int version)
{
    switch (version) {
#ifdef HAS_AVX2
    case DENSE_AVX512:
        return __builtin_cpu_supports("avx512bw") &&
                       __builtin_cpu_supports("avx512vnni")
                   ? mlw_dense_avx512
                   : NULL;
    case DENSE_AVX2:
        return __builtin_cpu_supports("avx2") ? mlw_dense_avx2 : NULL;
#endif
#ifdef HAS_AVX_VNNI
    case DENSE_AVX_VNNI:
        return __builtin_cpu_supports("avx2") &&
                       __builtin_cpu_supports("avxvnni")
                   ? mlw_dense_avx_vnni
                   : NULL;
#endif
#ifdef HAS_NEON_DOT
    case DENSE_NEON_DOT:
        return HAS_DOT_PRODUCTS ? mlw_dense_neon_dot : NULL;
#endif
#if defined(HAS_SSE2) || defined(HAS_NEON) || defined(HAS_WASM_SIMD)
    case DENSE_BASELINE:
        return mlw_dense_baseline;
#endif
    case DENSE_PORTABLE:
        return dense_portable;
    default:
        return NULL;
    }
}

void mlw_layer_lay_out(Layer *layer, int inputs, int outputs, Arena *arena)
{
    layer->inputs = inputs;
    layer->outputs = PADDED(outputs);
    layer->weights = TAKE(arena, int16_t, inputs / 2 * layer->outputs);
    layer->biases = TAKE(arena, int32_t, layer->outputs);
    layer->steps = TAKE(arena, int32_t, layer->outputs);
}

void mlw_layer_init(Layer *layer, int outputs, const uint8_t *weights,
                    const uint8_t *steps, const uint8_t *biases)
{
    const uint32_t rounding = 1 << (WEIGHT_BITS - 1);

    memset(layer->weights, 0, (size_t)layer->inputs * layer->outputs);
    memset(layer->biases, 0, layer->outputs * sizeof *layer->biases);
    memset(layer->steps, 0, layer->outputs * sizeof *layer->steps);

    for (int output = 0; output < outputs; output++) {
        int at = step_index(layer, output);

        layer->steps[at] = (int32_t)little_endian_32(steps + 4 * output);
        layer->biases[at] =
            (int32_t)(little_endian_32(biases + 4 * output) + rounding);

        for (int i = 0; i < layer->inputs; i++) {
            int weight = larger((int8_t)*weights++, -INT8_MAX);

            layer->weights[weight_index(layer, i, output)] +=
                (int16_t)(is_upper(output) ? 256 * weight
                                           : weight + LOWER_OFFSET);
        }
    }

    layer->run = NULL;
    for (int version = 0; !layer->run; version++)
        layer->run = mlw_dense_version(version);
}
