/* Every version of the integer layer that this processor has gives the bits of
 * the portable one, also where sums wrap and outputs saturate. */
#include "dense.h"
#include "support.h"

enum {
    TRIALS = 60,
    MAX_TRIAL_ROWS = 8,
};

static uint32_t next_random(void)
{
    static uint32_t state = 1;

    state = state * 1664525 + 1013904223;
    return state >> 8;
}

static uint8_t *random_bytes(int size)
{
    uint8_t *bytes = borrow((size_t)size);

    for (int i = 0; i < size; i++)
        bytes[i] = (uint8_t)next_random();
    return bytes;
}

static void make_layer(Layer *layer, int inputs, int outputs, bool is_tame)
{
    uint8_t *steps = random_bytes(4 * outputs);
    uint8_t *biases = random_bytes(4 * outputs);
    Arena arena = {0};

    for (int i = 0; is_tame && i < 4 * outputs; i++) {
        steps[i] = i % 4 ? 0 : steps[i] / 16;
        biases[i] = i % 4 == 3 ? 0 : biases[i];
    }
    mlw_layer_lay_out(layer, inputs, outputs, &arena);
    arena = arena_in(borrow(arena_size(&arena)));
    mlw_layer_lay_out(layer, inputs, outputs, &arena);
    mlw_layer_init(layer, outputs, random_bytes(inputs * outputs), steps,
                   biases);
}

int main(void)
{
    for (int trial = 0; trial < TRIALS; trial++, release_all()) {
        int inputs = 2 + 2 * (int)(next_random() % (MAX_DENSE_INPUTS / 2));
        int rows = 1 + trial % MAX_TRIAL_ROWS;
        int16_t *values = (int16_t *)random_bytes(2 * rows * inputs);
        Part part = {values, inputs, inputs};
        Layer layer;

        make_layer(&layer, inputs, 1 + (int)(next_random() % 200), trial % 3);
        for (int i = 0; i < rows * inputs; i++)
            values[i] = next_random() % 2 ? 0 : values[i] / (1 << trial % 5);

        size_t size = (size_t)(rows * layer.outputs) * sizeof *values;
        int16_t *right = borrow(size);

        mlw_dense_version(DENSE_PORTABLE)(&layer, &part, rows, right);
        for (int version = 0; version < DENSE_PORTABLE; version++) {
            int16_t *found = borrow(size);

            if (!mlw_dense_version(version))
                continue;
            if (!trial)
                printf("version %d\n", version);
            mlw_dense_version(version)(&layer, &part, rows, found);
            CHECK(!memcmp(right, found, size));
        }
    }
    return EXIT_SUCCESS;
}
