/* A measure of plain audio that would take numpy several passes. */
#include "binding.h"
#include "format.h"

enum {
    MAX_WINDOW = 4096,
    ORDER = 4,
    SUMS = 32,
};

/* The energy of one channel under `window`, and that of its fourth difference.
 */
VECTORISED static void measure_window(const float *samples, int channels,
                                      const float *window, int size,
                                      double *out)
{
    float padded[ORDER + MAX_WINDOW + SUMS];
    float *x = padded + ORDER;
    float whole[SUMS] = {0};
    float high[SUMS] = {0};

    memset(padded, 0, ORDER * sizeof *x);
    memset(x + size, 0, SUMS * sizeof *x);

    /* The usual strides are constants, so that their loops vectorise. */
    for (int i = 0; channels == 1 && i < size; i++)
        x[i] = samples[i] * window[i];
    for (int i = 0; channels == 2 && i < size; i++)
        x[i] = samples[2 * i] * window[i];
    for (int i = 0; channels > 2 && i < size; i++)
        x[i] = samples[i * channels] * window[i];

    for (const float *at = x; at <= x + size; at += SUMS)
        for (int i = 0; i < SUMS; i++) {
            float difference =
                at[i] + at[i - 4] - 4 * (at[i - 1] + at[i - 3]) + 6 * at[i - 2];

            whole[i] += at[i] * at[i];
            high[i] += difference * difference;
        }

    out[0] = out[1] = 0;
    for (int i = 0; i < SUMS; i++) {
        out[0] += whole[i];
        out[1] += high[i];
    }
}

static void measure_windows(const float *audio, size_t rows, int channels,
                            const float *window, int size, double *out)
{
    for (size_t row = 0; row < rows; row++) {
        size_t channel = row % channels;

        measure_window(audio + (row - channel) * size + channel, channels,
                       window, size, out + 2 * row);
    }
}

PyObject *py_measure_windows(PyObject *module, PyObject *args)
{
    PyObject *audio_array, *window_array, *out_array;
    int count, size, channels;

    if (!PyArg_ParseTuple(args, "iiiOOO", &count, &size, &channels,
                          &audio_array, &window_array, &out_array))
        return NULL;
    if (count < 0 || size <= 0 || size > MAX_WINDOW || size % SUMS ||
        channels < 1 || channels > MAX_CHANNELS)
        return raise_status(MLW_ERROR_ARGUMENT);

    size_t rows = (size_t)count * channels;
    Borrowed borrowed = {.count = 0};
    const float *audio = IN(&borrowed, float, audio_array, rows *size);
    const float *window = IN(&borrowed, float, window_array, (size_t)size);
    double *out = OUT(&borrowed, double, out_array, 2 * rows);

    if (audio && window && out)
        WITHOUT_GIL(measure_windows(audio, rows, channels, window, size, out));
    return give_back(&borrowed) ? Py_NewRef(Py_None) : NULL;
}
