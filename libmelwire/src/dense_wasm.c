/* The integer layer for WebAssembly with SIMD. */
#include "dense.h"

#ifdef HAS_WASM_SIMD
#include <wasm_simd128.h>
#define DENSE mlw_dense_baseline
#define TARGET

typedef v128_t Shorts, Sum;
typedef uint32_t Words __attribute__((vector_size(16)));

#include "dense_gnu.h"

INLINE Shorts load(const int16_t *weights)
{
    return wasm_v128_load(weights);
}

INLINE Shorts each_pair(int32_t pair)
{
    return wasm_i32x4_splat(pair);
}

INLINE Shorts upper_bytes(Shorts both)
{
    return wasm_i16x8_shr(both, 8);
}

INLINE Sum add_products(Sum sum, Shorts x, Shorts weights)
{
    return wasm_i32x4_add(sum, wasm_i32x4_dot_i16x8(x, weights));
}

INLINE void store_q8(const Layer *layer, int lane, Sum whole, Sum upper,
                     uint32_t offset, int16_t *out)
{
    Sum low =
        (Sum)lower_outputs(layer, lane, (Words)whole, (Words)upper, offset);
    Sum high = (Sum)upper_outputs(layer, lane, (Words)upper);

    wasm_v128_store(out,
                    wasm_i16x8_narrow_i32x4(wasm_i32x4_shr(low, WEIGHT_BITS),
                                            wasm_i32x4_shr(high, WEIGHT_BITS)));
}

#define TILES                                                                  \
    TILE(5, 1)                                                                 \
    TILE(2, 2)                                                                 \
    TILE(1, 4)
#include "dense_tiles.h"
#endif
