/* The comb that models without the pitch tool put on their noise. */
#pragma once

#include "arena.h"

enum {
    PITCH_BINS = 56
}; /* that show the pitch */

typedef struct CombTables CombTables;

/* Return NULL while the arena only measures. */
CombTables *mlw_comb_tables_new(Arena *arena);

void mlw_comb(const CombTables *tables, const float *magnitudes, int bins,
              float *noise);
