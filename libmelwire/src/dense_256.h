/* The integer layer's vectors of 256 bits, with or without VNNI. */
#include <immintrin.h>

typedef __m256i Shorts;
typedef uint32_t Words __attribute__((vector_size(32)));
typedef Words Sum;
#include "dense_gnu.h"

TARGET INLINE Shorts load(const int16_t *weights)
{
    Shorts both = _mm256_load_si256((const Shorts *)weights);

    __asm__("" : "+x"(both)); /* or GCC loads it again for each use */
    return both;
}

TARGET INLINE Shorts each_pair(int32_t pair)
{
    return _mm256_set1_epi32(pair);
}

TARGET INLINE Shorts upper_bytes(Shorts both)
{
    return _mm256_srai_epi16(both, 8);
}

TARGET INLINE Sum add_products(Sum sum, Shorts x, Shorts weights)
{
    sum = ADD_PRODUCTS(sum, x, weights);
    __asm__ volatile(""
                     : "+x"(sum)); /* or GCC multiplies far ahead, and spills */
    return sum;
}

TARGET INLINE void store_q8(const Layer *layer, int lane, Sum whole, Sum upper,
                            uint32_t offset, int16_t *out)
{
    Shorts low = (Shorts)lower_outputs(layer, lane, whole, upper, offset);
    Shorts high = (Shorts)upper_outputs(layer, lane, upper);

    _mm256_storeu_si256(
        (Shorts *)out,
        _mm256_packs_epi32(_mm256_srai_epi32(low, WEIGHT_BITS),
                           _mm256_srai_epi32(high, WEIGHT_BITS)));
}

/* For each mask of four bits, the places of those that are set, a byte each. */
static const uint32_t set_bits[16] = {
    0, 0,     1,     0x100,   2,     0x200,   0x201,   0x20100,
    3, 0x300, 0x301, 0x30100, 0x302, 0x30200, 0x30201, 0x3020100};

#define OWN_LIST
TARGET INLINE int list_pairs(const int32_t *pairs, int count, int32_t *used)
{
    int found = 0;
    for (int pair = 0; pair < count; pair += 4) {
        __m128i zeros =
            _mm_cmpeq_epi32(_mm_loadu_si128((const __m128i *)(pairs + pair)),
                            _mm_setzero_si128());
        unsigned kept = 15 ^ (unsigned)_mm_movemask_ps(_mm_castsi128_ps(zeros));
        __m128i places =
            _mm_cvtepu8_epi32(_mm_cvtsi32_si128((int)set_bits[kept]));
        _mm_storeu_si128((__m128i *)(used + found),
                         _mm_add_epi32(places, _mm_set1_epi32(pair)));
        found += __builtin_popcount(kept);
    }
    return found;
}

#define TILES                                                                  \
    TILE(5, 1)                                                                 \
    TILE(2, 2)                                                                 \
    TILE(1, 6)                                                                 \
    TILE(1, 4)                                                                 \
    TILE(1, 2)
#include "dense_tiles.h"
