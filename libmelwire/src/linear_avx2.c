/* The float layer for x86-64 with AVX2. */
#include "linear.h"

#ifdef HAS_AVX2
#include <immintrin.h>

#define MULTIPLY mlw_linear_avx2
#define TARGET __attribute__((target("avx2,fma,f16c")))

typedef uint16_t Weight;
typedef __m256 Floats;

TARGET INLINE Floats load(const Weight *weights)
{
    return _mm256_cvtph_ps(_mm_load_si128((const __m128i *)weights));
}

TARGET INLINE Floats add_product(Floats sum, Floats weights, float x)
{
    return _mm256_fmadd_ps(weights, _mm256_set1_ps(x), sum);
}

#define TALL_ROWS 5
#define SHORT_TILES                                                            \
    TILE(2, 2)                                                                 \
    TILE(2, 1)                                                                 \
    TILE(1, 4)                                                                 \
    TILE(1, 1)
#include "linear_tiles.h"
#endif
