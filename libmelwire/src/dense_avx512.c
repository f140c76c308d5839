/* The integer layer for x86-64 with AVX-512 and VNNI. */
#include "dense.h"

#ifdef HAS_AVX2
#include <immintrin.h>
#define DENSE mlw_dense_avx512
#define TARGET __attribute__((target("avx512f,avx512bw,avx512vnni,popcnt")))

typedef __m512i Shorts;
typedef uint32_t Words __attribute__((vector_size(64)));
typedef Words Sum;
#include "dense_gnu.h"

TARGET INLINE Shorts load(const int16_t *weights)
{
    Shorts both = _mm512_load_si512(weights);

    __asm__("" : "+v"(both)); /* or GCC loads it again for each use */
    return both;
}

TARGET INLINE Shorts each_pair(int32_t pair)
{
    return _mm512_set1_epi32(pair);
}

TARGET INLINE Shorts upper_bytes(Shorts both)
{
    return _mm512_srai_epi16(both, 8);
}

/* With the intrinsic, GCC copies each sum to another register and back. */
TARGET INLINE Sum add_products(Sum sum, Shorts x, Shorts weights)
{
    __asm__("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(x), "v"(weights));
    return sum;
}

TARGET INLINE void store_q8(const Layer *layer, int lane, Sum whole, Sum upper,
                            uint32_t offset, int16_t *out)
{
    Shorts low = (Shorts)lower_outputs(layer, lane, whole, upper, offset);
    Shorts high = (Shorts)upper_outputs(layer, lane, upper);

    _mm512_storeu_si512(
        out, _mm512_packs_epi32(_mm512_srai_epi32(low, WEIGHT_BITS),
                                _mm512_srai_epi32(high, WEIGHT_BITS)));
}

#define OWN_LIST
TARGET INLINE int list_pairs(const int32_t *pairs, int count, int32_t *used)
{
    Words places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    int found = 0;
    for (int pair = 0; pair < count; pair += 16, places += 16) {
        Shorts values = _mm512_loadu_si512(pairs + pair);
        __mmask16 kept = _mm512_test_epi32_mask(values, values);
        _mm512_storeu_si512(used + found,
                            _mm512_maskz_compress_epi32(kept, (Shorts)places));
        found += __builtin_popcount(kept);
    }
    return found;
}

#define TILES                                                                  \
    TILE(5, 2)                                                                 \
    TILE(5, 1)                                                                 \
    TILE(2, 6)                                                                 \
    TILE(2, 4)                                                                 \
    TILE(2, 1)                                                                 \
    TILE(1, 6)                                                                 \
    TILE(1, 4)                                                                 \
    TILE(1, 1)
#include "dense_tiles.h"
#endif
