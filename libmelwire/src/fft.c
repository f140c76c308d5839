/* Forward complex FFTs of any size, in Stockham's passes, which need no
 * reordering. Each pass takes one factor out of the size. A prime factor p
 * above 11 costs p steps a value; few sample rates have one. */
#include "fft.h"

#define SMALL_RADIX 11
#ifdef __GNUC__
#define UNROLLED _Pragma("GCC unroll 11")
#else
#define UNROLLED
#endif

typedef struct {
    int size;
    const Complex *roots;
    Lanes *values, *spare;
} Pass;

void mlw_fft_roots(int size, Complex *roots)
{
    for (int i = 0; i < size; i++) {
        double angle = 2 * PI * i / size;

        roots[i] = (Complex){(float)cos(angle), (float)-sin(angle)};
    }
}

void mlw_fill_window(float *window, int hop)
{
    for (int i = 0; i < 2 * hop; i++)
        window[i] =
            (float)sin(PI / 2 * pow(sin(PI * (i + 0.5) / (2 * hop)), 2));
}

void mlw_mdct_lay_out(Mdct *mdct, int hop, Arena *arena)
{
    mdct->hop = hop;
    mdct->turns = TAKE(arena, Complex, hop / 2);
    mdct->roots = TAKE(arena, Complex, hop / 2);
    mdct->window = TAKE(arena, float, 2 * hop);
}

void mlw_mdct_init(Mdct *mdct)
{
    mlw_fill_window(mdct->window, mdct->hop);
    mlw_fft_roots(mdct->hop / 2, mdct->roots);

    for (int i = 0; i < mdct->hop / 2; i++) {
        double angle = PI * (i + 0.125) / mdct->hop;

        mdct->turns[i] = (Complex){(float)cos(angle), (float)-sin(angle)};
    }
}

/* The DFT of `radix` values, which is 2, 4 or odd, given its roots of unity. */
INLINE void butterfly(const int radix, const Complex *roots, const Complex *in,
                      Complex *out)
{
    if (radix == 2) {
        out[0] = add(in[0], in[1]);
        out[1] = sub(in[0], in[1]);
        return;
    }

    if (radix == 4) {
        Complex even = add(in[0], in[2]);
        Complex odd = add(in[1], in[3]);
        Complex across = sub(in[0], in[2]);
        Complex turned = times_i(sub(in[1], in[3]));

        out[0] = add(even, odd);
        out[1] = sub(across, turned);
        out[2] = sub(even, odd);
        out[3] = add(across, turned);
        return;
    }

    out[0] = in[0];
    UNROLLED
    for (int k = 1; k <= radix / 2; k++) {
        Complex even = in[0];
        Complex odd = {0, 0};

        UNROLLED
        for (int j = 1; j <= radix / 2; j++) {
            even = add(even, scaled(add(in[j], in[radix - j]),
                                    roots[j * k % radix].re));
            odd = add(odd, scaled(sub(in[j], in[radix - j]),
                                  roots[j * k % radix].im));
        }
        out[0] = add(out[0], add(in[k], in[radix - k]));
        out[k] = add(even, times_i(odd));
        out[radix - k] = sub(even, times_i(odd));
    }
}

/* The twiddles of the last pass are all 1. */
INLINE void small_pass(const Pass *pass, const int radix, int stride,
                       const bool last)
{
    int apart = pass->size / radix;
    Complex roots[SMALL_RADIX], twiddles[SMALL_RADIX];

    for (int k = 0; k < radix; k++)
        roots[k] = pass->roots[k * apart];

    for (int group = 0; group < apart; group += stride) {
        for (int k = 0; k < radix; k++)
            twiddles[k] = pass->roots[k * group];

        for (int i = 0; i < stride; i++) {
            const Lanes *from = pass->values + group + i;
            Lanes *to = pass->spare + group * radix + i;

            EACH_LANE(lane) {
                Complex in[SMALL_RADIX], out[SMALL_RADIX];

                UNROLLED
                for (int k = 0; k < radix; k++)
                    in[k] = get(from + k * apart, lane);

                butterfly(radix, roots, in, out);

                put(to, lane, out[0]);
                UNROLLED
                for (int k = 1; k < radix; k++)
                    put(to + k * stride, lane,
                        last ? out[k] : times(out[k], twiddles[k]));
            }
        }
    }
}

INLINE void prime_pass(const Pass *pass, int radix, int stride)
{
    int apart = pass->size / radix;

    for (int at = 0; at < apart; at++)
        for (int k = 0, group = at - at % stride; k < radix; k++) {
            Lanes sum = {{0}, {0}};

            for (int j = 0, root = k * group; j < radix;
                 j++, root += k * apart) {
                root -= root >= pass->size ? pass->size : 0;
                EACH_LANE(lane) {
                    Complex term =
                        times(get(pass->values + at + j * apart, lane),
                              pass->roots[root]);

                    put(&sum, lane, add(get(&sum, lane), term));
                }
            }
            pass->spare[group * radix + at % stride + k * stride] = sum;
        }
}

VECTORISED void mlw_fft(int size, const Complex *roots, FftBuffers *buffers)
{
    for (int stride = 1, radix; stride < size; stride *= radix) {
        Pass pass = {size, roots, buffers->values, buffers->spare};

        radix = size / stride % 4 ? 2 : 4;
        while (size / stride % radix)
            radix++;

        bool last = stride * radix == size;

        /* Each call has constants of its own, and is compiled for them. */
        switch (radix) {
        case 2:
            small_pass(&pass, 2, stride, false);
            break;
        case 3:
            small_pass(&pass, 3, stride, false);
            break;
        case 4:
            if (last)
                small_pass(&pass, 4, stride, true);
            else
                small_pass(&pass, 4, stride, false);
            break;
        case 5:
            if (last)
                small_pass(&pass, 5, stride, true);
            else
                small_pass(&pass, 5, stride, false);
            break;
        case 7:
            small_pass(&pass, 7, stride, false);
            break;
        case 11:
            small_pass(&pass, 11, stride, false);
            break;
        default:
            prime_pass(&pass, radix, stride);
        }
        *buffers = (FftBuffers){pass.spare, pass.values};
    }
}
