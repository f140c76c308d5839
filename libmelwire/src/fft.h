/* The FFT and the DCT-IV, on a row in each lane. */
#pragma once

#include "arena.h"
#include "lanes.h"

/* A transform takes `values` and leaves its result there, but may swap the two
 * pointers on the way. */
typedef struct {
    Lanes *values, *spare;
} FftBuffers;

void mlw_fft_roots(int size, Complex *roots);
void mlw_fft(int size, const Complex *roots, FftBuffers *buffers);

/* The constants of an MDCT of `hop` bins. */
typedef struct {
    int hop;
    Complex *turns, *roots; /* hop / 2 of each */
    float *window;          /* 2 * hop */
} Mdct;

void mlw_mdct_lay_out(Mdct *mdct, int hop, Arena *arena);
void mlw_mdct_init(Mdct *mdct);

/* The power-complementary window of 2 * hop samples. */
void mlw_fill_window(float *window, int hop);

/* The orthonormal DCT-IV times `gain`, in place: a complex FFT of half the size
 * between two rotations. */
INLINE void dct4(const Mdct *mdct, FftBuffers *buffers, float gain, Vector *x)
{
    int half = mdct->hop / 2;
    Vector *last = x + mdct->hop - 1;

    for (int i = 0; i < half; i++) {
        Complex turn = mdct->turns[i];

        EACH_LANE(lane) {
            Complex pair = {x[2 * i][lane], last[-2 * i][lane]};

            put(buffers->values + i, lane, times(pair, turn));
        }
    }

    mlw_fft(half, mdct->roots, buffers);

    gain /= sqrtf((float)half);
    for (int i = 0; i < half; i++) {
        Complex turn = scaled(mdct->turns[i], gain);

        EACH_LANE(lane) {
            Complex y = times(get(buffers->values + i, lane), turn);

            x[2 * i][lane] = y.re;
            last[-2 * i][lane] = -y.im;
        }
    }
}
