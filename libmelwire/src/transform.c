/* The transforms' constants and their room. */
#include "transform.h"

void mlw_transform_lay_out(Transform *t, const mlw_model *model, int hop,
                           int channels, Arena *arena)
{
    t->model = model;
    t->hop = hop;
    t->channels = channels;
    t->quarter = hop / SUBFRAMES;
    t->bins = smaller(hop, MAX_BINS);
    t->subframe_bins = smaller(t->quarter + 1, MAX_SUBFRAME_BINS);

    mlw_mdct_lay_out(&t->mdct, hop, arena);
    t->subframe_roots = TAKE(arena, Complex, 2 * t->quarter);
    t->subframe_window = TAKE(arena, float, 2 * t->quarter);
    t->tails = TAKE(arena, float, channels *IMPACT_REACH(hop));
}

void mlw_transform_init(Transform *t)
{
    mlw_mdct_init(&t->mdct);
    mlw_fft_roots(2 * t->quarter, t->subframe_roots);
    mlw_fill_window(t->subframe_window, t->quarter);
}

void mlw_transform_work_lay_out(TransformWork *work, int hop, Arena *arena)
{
    int fft_size =
        larger(hop, SEARCH_BINS) / 2; /* the pitch search borrows it */

    work->fft.values = TAKE(arena, Lanes, fft_size);
    work->fft.spare = TAKE(arena, Lanes, fft_size);
    work->samples = TAKE(arena, Vector, 2 * hop);
    work->changes = TAKE(arena, Vector, 2 * hop);
    work->bands = TAKE(arena, Vector, FINE + ENVELOPE);
    work->around = TAKE(arena, float, hop + 2 * IMPACT_REACH(hop));
    work->spare_blocks = TAKE(arena, float, (IMPACT_EDGES + 1) * hop);
}
