/* Spectrogram frames, which need the base layer alone. The float decoder gives
 * a row's fine bands relative to its level. The pitch's comb and a stated peak
 * are drawn into them, and a pair's powers are mixed back by its angle. */
#include "dequantise.h"
#include "events.h"
#include "peak.h"

static const float MOST_POWER_LOG2 = 66;

INLINE void write_row(const mlw_model *model, const int16_t *record,
                      const float *controls, float *restrict out)
{
    const Geometry *geometry = &model->geometry;
    const int *centres = geometry->fine.centres;
    const float silence_log2 = SILENCE_DB / DB_PER_OCTAVE;
    float level_log2 = (float)(record[R_LEVEL] - LEVEL_ZERO);
    int bins = record[R_LEVEL] > 0 ? record[R_BINS] : 0;
    int pitch = model->pitch ? record[R_PITCH] : 0;
    float teeth[FINE] = {0};

    for (int band = 0; pitch && centres[band] < HARMONIC_BINS; band++) {
        float depth =
            at_bin(&geometry->mix, controls + D_FRAME_COMB, centres[band]);

        teeth[band] =
            model->pitch->combs[pitch][centres[band]] / (float)ONE * depth;
    }

    for (int band = 0; band < FINE; band++)
        out[band] = 2 * (controls[D_FRAMES + band] + teeth[band] +
                         geometry->untilt_log2[band]);
    if (model->sizes.peak && unpack_peak(record).place)
        mlw_draw_peak(&geometry->fine, record, out);

    for (int band = 0; band < FINE; band++) {
        float power_log2 =
            bound(out[band] + level_log2, silence_log2, MOST_POWER_LOG2);

        out[band] =
            DB_PER_OCTAVE * (centres[band] < bins ? power_log2 : silence_log2);
    }
}

INLINE void mix_pair(int angle, float *restrict first, float *restrict second)
{
    float sine = sinf((float)angle * ((float)(2 * PI) / TURN));
    float crossed = sine * sine;

    for (int band = 0; band < FINE; band++) {
        float primary = quick_exp2(first[band] / DB_PER_OCTAVE);
        float side = quick_exp2(second[band] / DB_PER_OCTAVE);

        first[band] = DB_PER_OCTAVE *
                      quick_log2((1 - crossed) * primary + crossed * side);
        second[band] = DB_PER_OCTAVE *
                       quick_log2((1 - crossed) * side + crossed * primary);
    }
}

VECTORISED void mlw_write_frames(const Coder *coder, const int16_t *records,
                                 const float *controls, float *frames)
{
    for (int row = 0; row < rows_of(coder); row++) {
        const int16_t *record = records + row * RECORD;
        float *out = frames + row * FINE;

        write_row(coder->model, record,
                  controls + row * coder->model->sizes.decoder_outputs, out);
        if (row % coder->channels % 2)
            mix_pair(record[R_ANGLE], out - FINE, out);
    }
}
