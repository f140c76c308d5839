/* The integer layer for x86-64 with VNNI but no AVX-512, such as Intel's Core
 * and N series since 2021. */
#include "dense.h"

#ifdef HAS_AVX_VNNI
#define DENSE mlw_dense_avx_vnni
#define TARGET __attribute__((target("avx2,avxvnni")))
#define ADD_PRODUCTS(sum, x, weights)                                          \
    (Sum) _mm256_dpwssd_avx_epi32((Shorts)sum, x, weights)
#include "dense_256.h"
#endif
