/* The integer layer for x86-64 with AVX2. */
#include "dense.h"

#ifdef HAS_AVX2
#define DENSE mlw_dense_avx2
#define TARGET __attribute__((target("avx2")))
#define ADD_PRODUCTS(sum, x, weights) (sum + (Sum)_mm256_madd_epi16(x, weights))
#include "dense_256.h"
#endif
