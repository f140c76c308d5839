/* The integer layer for aarch64, all of which has NEON. */
#include "dense.h"

#ifdef HAS_NEON
#include <arm_neon.h>
#define DENSE mlw_dense_baseline
#define TARGET

typedef int16x8_t Shorts;
typedef uint32_t Words __attribute__((vector_size(16)));
typedef struct {
    int32x4_t low, high;
} Sum; /* a pair's two products stay apart until the end */
#include "dense_gnu.h"

INLINE Shorts load(const int16_t *weights)
{
    return vld1q_s16(weights);
}

INLINE Shorts each_pair(int32_t pair)
{
    return vreinterpretq_s16_s32(vdupq_n_s32(pair));
}

INLINE Shorts upper_bytes(Shorts both)
{
    return vshrq_n_s16(both, 8);
}

INLINE Sum add_products(Sum sum, Shorts x, Shorts weights)
{
    return (Sum){vmlal_s16(sum.low, vget_low_s16(x), vget_low_s16(weights)),
                 vmlal_high_s16(sum.high, x, weights)};
}

INLINE void store_q8(const Layer *layer, int lane, Sum whole, Sum upper,
                     uint32_t offset, int16_t *out)
{
    Words wholes = (Words)vpaddq_s32(whole.low, whole.high);
    Words uppers = (Words)vpaddq_s32(upper.low, upper.high);
    int16x4_t low = vqshrn_n_s32(
        (int32x4_t)lower_outputs(layer, lane, wholes, uppers, offset),
        WEIGHT_BITS);
    vst1q_s16(out, vqshrn_high_n_s32(
                       low, (int32x4_t)upper_outputs(layer, lane, uppers),
                       WEIGHT_BITS));
}

#define TILES                                                                  \
    TILE(5, 1)                                                                 \
    TILE(2, 2)                                                                 \
    TILE(1, 4)
#include "dense_tiles.h"
#endif
