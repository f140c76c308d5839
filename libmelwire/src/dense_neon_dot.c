/* The integer layer for aarch64 with the dot-product instructions.
 *
 * They multiply bytes, four to a lane. So each input is split into two signed
 * bytes, as 256 * high + low, and the weights of two pairs of inputs are sorted
 * into the lower outputs' and the upper ones'. */
#include "dense.h"

#ifdef HAS_NEON_DOT
#include <arm_neon.h>

#ifdef __ARM_FEATURE_DOTPROD
#define TARGET
#else
#define TARGET __attribute__((target("arch=armv8.2-a+dotprod")))
#endif

enum {
    VECTORS = DENSE_BLOCK / 8,
    MOST_SPLIT = 256 * INT8_MAX + INT8_MAX, /* that two signed bytes hold */
};

/* Two pairs of inputs that are not zero, in the order of the sorted weights. */
typedef struct {
    int8_t high[4], low[4];
    int32_t places[2];
} Quad;

/* Return how many quads there are, or -1 if an input is too large. */
static int find_quads(const Layer *layer, const int16_t *inputs, Quad *quads)
{
    int pairs = 0;

    for (int i = 0; i < layer->inputs; i += 2) {
        Quad *quad = quads + pairs / 2;
        int which = pairs % 2;

        if (!inputs[i] && !inputs[i + 1])
            continue;
        if (larger(inputs[i], inputs[i + 1]) > MOST_SPLIT)
            return -1;

        if (!which)
            *quad = (Quad){0};
        quad->places[which] = i / 2 * layer->outputs;
        for (int at = 0; at < 2; at++) {
            int high = (inputs[i + at] + 128) >> 8;

            quad->high[2 * at + which] = (int8_t)high;
            quad->low[2 * at + which] = (int8_t)(inputs[i + at] - 256 * high);
        }
        pairs++;
    }
    return (pairs + 1) / 2;
}

TARGET INLINE int16x4_t finish(const Layer *layer, int at, int32x4_t high,
                               int32x4_t low)
{
    uint32x4_t sums = vaddq_u32(vshlq_n_u32(vreinterpretq_u32_s32(high), 8),
                                vreinterpretq_u32_s32(low));

    sums = vmlaq_u32(vreinterpretq_u32_s32(vld1q_s32(layer->biases + at)), sums,
                     vreinterpretq_u32_s32(vld1q_s32(layer->steps + at)));
    return vqshrn_n_s32(vreinterpretq_s32_u32(sums), WEIGHT_BITS);
}

TARGET INLINE void run_block(const Layer *layer, const Quad *quads, int count,
                             int first, int16_t *out)
{
    int32x4_t sums[VECTORS][4] = {0}; /* lower and upper, each high and low */

    for (const Quad *quad = quads; quad < quads + count; quad++) {
        int8x8_t x = vld1_s8((const int8_t *)quad);

        for (int v = 0; v < VECTORS; v++) {
            const int16_t *weights = layer->weights + first + 8 * v;
            int8x16_t a =
                vreinterpretq_s8_s16(vld1q_s16(weights + quad->places[0]));
            int8x16_t b =
                vreinterpretq_s8_s16(vld1q_s16(weights + quad->places[1]));
            int8x16_t lower =
                veorq_s8(vtrn1q_s8(a, b), vdupq_n_s8(-LOWER_OFFSET));
            int8x16_t upper = vtrn2q_s8(a, b);

            sums[v][0] = vdotq_lane_s32(sums[v][0], lower, x, 0);
            sums[v][1] = vdotq_lane_s32(sums[v][1], lower, x, 1);
            sums[v][2] = vdotq_lane_s32(sums[v][2], upper, x, 0);
            sums[v][3] = vdotq_lane_s32(sums[v][3], upper, x, 1);
        }
    }

    for (int v = 0; v < VECTORS; v++) {
        int lane = first / 2 + 4 * v;

        vst1q_s16(out + first + 8 * v,
                  vcombine_s16(finish(layer, lane, sums[v][0], sums[v][1]),
                               finish(layer, layer->outputs / 2 + lane,
                                      sums[v][2], sums[v][3])));
    }
}

TARGET void mlw_dense_neon_dot(const Layer *layer, const Part *parts, int rows,
                               int16_t *out)
{
    for (int row = 0; row < rows; row++, out += layer->outputs) {
        int16_t inputs[MAX_DENSE_INPUTS];
        Quad quads[MAX_DENSE_INPUTS / 4];

        join_parts(layer, parts, row, inputs);

        int count = find_quads(layer, inputs, quads);

        if (count < 0)
            mlw_dense_baseline(layer, &(Part){inputs, layer->inputs, 0}, 1,
                               out);
        for (int first = 0; count >= 0 && first < layer->outputs;
             first += DENSE_BLOCK)
            run_block(layer, quads, count, first, out);
    }
}
#endif
