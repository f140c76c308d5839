/* The float layer's weights, and its version for any processor. */
#include "linear.h"

#if defined(__aarch64__) && defined(__GNUC__)
typedef __fp16 Weight;
#else
typedef float Weight;
#endif

#define MULTIPLY mlw_linear_portable
#define TARGET

#ifdef __GNUC__
typedef float Floats __attribute__((vector_size(16)));

INLINE Floats load(const Weight *weights)
{
    return (Floats){weights[0], weights[1], weights[2], weights[3]};
}
#else
typedef float Floats;

INLINE Floats load(const Weight *weights)
{
    return *weights;
}
#endif

INLINE Floats add_product(Floats sum, Floats weights, float x)
{
    return sum + weights * x;
}

#ifdef __aarch64__
#define TALL_ROWS 5
#define SHORT_TILES                                                            \
    TILE(2, 2)                                                                 \
    TILE(2, 1)                                                                 \
    TILE(1, 4)                                                                 \
    TILE(1, 1)
#else
#define TALL_ROWS 2
#define SHORT_TILES                                                            \
    TILE(1, 2)                                                                 \
    TILE(1, 1)
#endif

#include "linear_tiles.h"

INLINE uint16_t half_bits(const uint8_t *halves, size_t index)
{
    return (uint16_t)(halves[2 * index] | halves[2 * index + 1] << 8);
}

float mlw_half_at(const uint8_t *halves, size_t index)
{
    enum {
        SIGN = 0x8000,
        LEAST_NORMAL = 0x400,
        HALF_MANTISSA_BITS = 10,
        HALF_BIAS = 15,
    };

    int bits = half_bits(halves, index);
    int size = bits & (SIGN - 1);
    int32_t wide = (size << (MANTISSA_BITS - HALF_MANTISSA_BITS)) +
                   ((EXPONENT_BIAS - HALF_BIAS) << MANTISSA_BITS);
    float value = size < LEAST_NORMAL ? (float)size * 0x1p-24f : float_of(wide);

    return bits & SIGN ? -value : value;
}

void mlw_linear_lay_out(Linear *layer, int inputs, int outputs, Arena *arena)
{
    size_t padded = ROUNDED_UP((size_t)outputs, PANEL);

    *layer = (Linear){mlw_linear_portable,
                      sizeof(Weight) < sizeof(float),
                      inputs,
                      outputs,
                      NULL,
                      NULL};
#ifdef HAS_AVX2
    /* Every processor that has both can also widen halves. */
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
        layer->run = mlw_linear_avx2;
        layer->has_halves = true;
    }
#endif
    layer->weights =
        TAKE(arena, char, padded *inputs *(layer->has_halves ? 2 : 4));
    layer->biases = TAKE(arena, float, padded);
}

void mlw_linear_init(Linear *layer, const uint8_t *weights,
                     const uint8_t *biases)
{
    size_t inputs = (size_t)layer->inputs;

    for (int output = 0; output < ROUNDED_UP(layer->outputs, PANEL); output++) {
        bool exists = output < layer->outputs;
        size_t from = output * inputs;
        size_t to = output / PANEL * inputs * PANEL + output % PANEL;

        layer->biases[output] =
            exists && biases ? mlw_half_at(biases, output) : 0;
        for (size_t i = 0; i < inputs; i++, from++, to += PANEL) {
            if (layer->has_halves)
                ((uint16_t *)layer->weights)[to] =
                    exists ? half_bits(weights, from) : 0;
            else
                ((float *)layer->weights)[to] =
                    exists ? mlw_half_at(weights, from) : 0;
        }
    }
}
