/* The transforms work on eight rows at a time, one in each lane of a vector, so
 * that every step is a plain loop that compilers vectorise. No lane affects
 * another. */
#pragma once

#include "floats.h"

typedef float Vector[LANES];

typedef struct {
    float re, im;
} Complex;

typedef struct {
    Vector re, im;
} Lanes;

INLINE Complex add(Complex a, Complex b)
{
    return (Complex){a.re + b.re, a.im + b.im};
}

INLINE Complex sub(Complex a, Complex b)
{
    return (Complex){a.re - b.re, a.im - b.im};
}

INLINE Complex scaled(Complex a, float gain)
{
    return (Complex){a.re * gain, a.im * gain};
}

INLINE Complex times(Complex a, Complex b)
{
    return (Complex){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

INLINE Complex times_i(Complex a)
{
    return (Complex){-a.im, a.re};
}

INLINE Complex conjugate(Complex a)
{
    return (Complex){a.re, -a.im};
}

INLINE float power_of(Complex a)
{
    return a.re * a.re + a.im * a.im;
}

INLINE Complex get(const Lanes *x, int lane)
{
    return (Complex){x->re[lane], x->im[lane]};
}

INLINE void put(Lanes *x, int lane, Complex value)
{
    x->re[lane] = value.re;
    x->im[lane] = value.im;
}

INLINE void transpose_4x4(const float *from, ptrdiff_t from_stride, float *to,
                          ptrdiff_t to_stride)
{
#if defined(__clang__) || __GNUC__ >= 12
    float __attribute__((vector_size(16))) rows[4], pairs[4];

    for (int i = 0; i < 4; i++)
        memcpy(&rows[i], from + i * from_stride, sizeof *rows);

    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 2; i++) {
            pairs[2 * i] =
                __builtin_shufflevector(rows[i], rows[i + 2], 0, 4, 1, 5);
            pairs[2 * i + 1] =
                __builtin_shufflevector(rows[i], rows[i + 2], 2, 6, 3, 7);
        }
        for (int i = 0; i < 4; i++)
            rows[i] = pairs[i];
    }

    for (int i = 0; i < 4; i++)
        memcpy(to + i * to_stride, &rows[i], sizeof *rows);
#else
    for (int i = 0; i < 16; i++)
        to[i / 4 * to_stride + i % 4] = from[i % 4 * from_stride + i / 4];
#endif
}

INLINE void transpose(const float *from, ptrdiff_t from_stride, int rows,
                      int columns, float *to, ptrdiff_t to_stride)
{
    int whole_rows = rows & ~3;
    int whole_columns = columns & ~3;

    for (int row = 0; row < whole_rows; row += 4)
        for (int column = 0; column < whole_columns; column += 4)
            transpose_4x4(from + row * from_stride + column, from_stride,
                          to + column * to_stride + row, to_stride);

    for (int column = whole_columns; column < columns; column++)
        for (int row = 0; row < whole_rows; row++)
            to[column * to_stride + row] = from[row * from_stride + column];

    for (int row = whole_rows; row < rows; row++)
        for (int column = 0; column < columns; column++)
            to[column * to_stride + row] = from[row * from_stride + column];
}

/* Take `count` values of each of `rows` rows. Lanes without a row get zeros. */
INLINE void to_lanes(const float *from, ptrdiff_t stride, int rows, int count,
                     Vector *to)
{
    if (rows < LANES)
        memset(to, 0, count * sizeof *to);
    transpose(from, stride, rows, count, (float *)to, LANES);
}

INLINE void from_lanes(Vector *from, int rows, int count, float *to,
                       ptrdiff_t stride)
{
    transpose((const float *)from, LANES, count, rows, to, stride);
}
