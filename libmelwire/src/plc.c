/* A lost frame takes the magnitudes of the last two that were heard, since two
 * together steady a tone, whose MDCT swings with its phase. A small network
 * predicts from the last latents how each band goes on. Whatever it says, the
 * gains stay within twice a fixed fade, so that every gap ends in silence. */
#include "plc.h"
#include "stream.h"

static const float MOST_OVER_FADE = 2;

float mlw_plc_fade(int lost_frames)
{
    static const float fade[FADE_FRAMES] = {0.9f,  0.8f,  0.65f, 0.5f,  0.35f,
                                            0.22f, 0.12f, 0.05f, 0.02f, 0};

    return fade[smaller(lost_frames, FADE_FRAMES - 1)];
}

static void hear_row(const Coder *coder, const int16_t *records, int row,
                     HeardRow *heard)
{
    const int16_t *inputs =
        coder->inputs + row * coder->model->sizes.entropy_inputs;

    for (int i = 0; i < LATENTS; i++)
        heard->latents[i] = inputs[i] / (float)ONE;
    heard->level = records[row * RECORD + R_LEVEL];
}

/* What came before a gap is dropped, so that a seek, which reads only so far
 * back, conceals as a full decode does. The first frame after it then stands
 * for any before. */
void mlw_plc_follow(Plc *plc, const Coder *coder, const int16_t *records,
                    const float *bins)
{
    bool restarts = !plc->has_sound || plc->in_gap;
    size_t row_bytes = coder->bins * sizeof *bins;

    for (int channel = 0; channel < coder->channels; channel++) {
        PlcChannel *own = plc->channels + channel;

        for (int at = 0; at < HEARD_FRAMES; at++) {
            int frame = at + coder->frames - HEARD_FRAMES;

            if (frame >= 0 || restarts)
                hear_row(coder, records,
                         larger(frame, 0) * coder->channels + channel,
                         &own->heard[at]);
            else
                own->heard[at] = own->heard[at + coder->frames];
        }

        for (int at = 0; at < 2; at++) {
            int frame = at + coder->frames - 2;
            const float *row =
                bins +
                (larger(frame, 0) * coder->channels + channel) * coder->bins;

            memcpy(own->bins[at], frame >= 0 || restarts ? row : own->bins[1],
                   row_bytes);
        }
    }

    plc->has_sound = true;
    plc->in_gap = false;
}

static void plan_gap(PlcChannel *own, const PlcNetwork *network)
{
    if (network)
        mlw_predict_shares(network, own->heard, own->gains);

    for (int frame = 0; frame < FADE_FRAMES; frame++)
        for (int band = 0; band < STEP; band++) {
            float *gain = &own->gains[frame][band];

            *gain =
                mlw_plc_fade(frame) * (network ? MOST_OVER_FADE * *gain : 1);
        }
}

VECTORISED static void make_row(const PlcChannel *own, const Bands *step,
                                int lost_frames, uint32_t seed, int bins,
                                float *restrict out)
{
    float gains[STEP + LANES] = {0};
    float spread[MAX_BINS];

    memcpy(gains, own->gains[smaller(lost_frames, FADE_FRAMES - 1)],
           sizeof *own->gains);
    mlw_spread(step, gains, bins, spread);

    for (int bin = 0; bin < bins; bin++) {
        float older = own->bins[0][bin];
        float last = own->bins[1][bin];

        out[bin] = spread[bin] * sqrtf((older * older + last * last) / 2) *
                   noise_sign(seed, bin);
    }
}

void mlw_plc_make_bins(Plc *plc, const mlw_model *model,
                       const mlw_stream *stream, int lost_frames,
                       uint64_t frame, float *out)
{
    int bins = bins_of(stream);

    if (!plc->has_sound) {
        memset(out, 0, stream->channels * bins * sizeof *out);
        return;
    }

    for (int channel = 0; channel < stream->channels; channel++, out += bins) {
        if (!plc->in_gap)
            plan_gap(plc->channels + channel, model->plc);
        make_row(plc->channels + channel, &model->geometry.step, lost_frames,
                 noise_seed(frame, channel), bins, out);
    }
    plc->in_gap = true;
}
