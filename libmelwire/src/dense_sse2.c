/* The integer layer for x86-64 without AVX2, such as Atom and Celeron boards,
 * and for Microsoft's compiler. */
#include "dense.h"

#ifdef HAS_SSE2
#include <emmintrin.h>
#define DENSE mlw_dense_baseline
#define TARGET

typedef __m128i Shorts, Sum;

INLINE Shorts load(const int16_t *weights)
{
    return _mm_load_si128((const Shorts *)weights);
}

INLINE Shorts each_pair(int32_t pair)
{
    return _mm_set1_epi32(pair);
}

INLINE Shorts upper_bytes(Shorts both)
{
    return _mm_srai_epi16(both, 8);
}

INLINE Sum add_products(Sum sum, Shorts x, Shorts weights)
{
    return _mm_add_epi32(sum, _mm_madd_epi16(x, weights));
}

/* SSE2 multiplies only every other 32-bit lane. */
INLINE Shorts to_q8(const Layer *layer, int lane, Sum sums)
{
    Shorts steps = _mm_loadu_si128((const Shorts *)(layer->steps + lane));
    Shorts even = _mm_mul_epu32(sums, steps);
    Shorts odd =
        _mm_mul_epu32(_mm_srli_epi64(sums, 32), _mm_srli_epi64(steps, 32));
    Shorts products = _mm_unpacklo_epi32(_mm_shuffle_epi32(even, 8),
                                         _mm_shuffle_epi32(odd, 8));
    return _mm_srai_epi32(
        _mm_add_epi32(products,
                      _mm_loadu_si128((const Shorts *)(layer->biases + lane))),
        WEIGHT_BITS);
}

INLINE void store_q8(const Layer *layer, int lane, Sum whole, Sum upper,
                     uint32_t offset, int16_t *out)
{
    Sum lower =
        _mm_sub_epi32(whole, _mm_add_epi32(_mm_slli_epi32(upper, 8),
                                           _mm_set1_epi32((int32_t)offset)));
    _mm_storeu_si128(
        (Shorts *)out,
        _mm_packs_epi32(to_q8(layer, lane, lower),
                        to_q8(layer, lane + layer->outputs / 2, upper)));
}

#define TILES                                                                  \
    TILE(5, 1)                                                                 \
    TILE(2, 2)                                                                 \
    TILE(1, 4)
#include "dense_tiles.h"
#endif
