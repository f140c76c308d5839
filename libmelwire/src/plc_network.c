/* The concealment network is one layer of a causal transformer.
 *
 * Each frame is two tokens: the nearest of 512 typical latent vectors, and the
 * change in level. Only the last token's output is needed, so only it asks a
 * query. Its attention has rotary positions, and a gated layer follows. The
 * network is tiny and runs once a gap, so it needs no engine, and concealment
 * is the same with all of them. */
#include "plc_network.h"
#include "floats.h"
#include "linear.h"

enum {
    SHAPES = 512,
    MAX_RISE = 15, /* of the level, either way */
    VOCABULARY = SHAPES + 2 * MAX_RISE + 1,
    TOKENS = 2 * HEARD_FRAMES,
    WIDTH = 32,
    HEADS = 2,
    HEAD_WIDTH = WIDTH / HEADS,
    GATES = 2 * WIDTH,
};

enum {
    QUERY,
    KEY,
    VALUE,
    ROLES,
};

static const float ROTARY_BASE = 1e6f;
static const float LEAST_MEAN_SQUARE = 1e-6f;

struct PlcNetwork {
    float importance[LATENTS]; /* of each latent, in a distance */
    float embedding[VOCABULARY][WIDTH];
    Linear codebook, attend, attended, widen, narrow, head;
};

static const uint8_t *read_weights(Linear *layer, int inputs, int outputs,
                                   FlatIndex *index, Arena *arena)
{
    const uint8_t *weights =
        next_tensor(index, outputs, inputs, HALF_BYTES).data;

    mlw_linear_lay_out(layer, inputs, outputs, arena);
    if (arena->base)
        mlw_linear_init(layer, weights, NULL);
    return weights;
}

static void read_values(float *values, int rows, int columns, FlatIndex *index)
{
    const uint8_t *halves = next_tensor(index, rows, columns, HALF_BYTES).data;

    for (int i = 0; values && i < rows * columns; i++)
        values[i] = mlw_half_at(halves, i);
}

PlcNetwork *mlw_plc_network_read(FlatIndex *index, Arena *arena)
{
    PlcNetwork *network = TAKE(arena, PlcNetwork, 1);
    Linear codebook, attend, attended, widen, narrow, head;

    read_values(network ? network->importance : NULL, 1, LATENTS, index);
    read_values(network ? (float *)network->embedding : NULL, VOCABULARY, WIDTH,
                index);

    const uint8_t *shapes =
        read_weights(&codebook, LATENTS, SHAPES, index, arena);

    read_weights(&attend, WIDTH, ROLES * WIDTH, index, arena);
    read_weights(&attended, WIDTH, WIDTH, index, arena);
    read_weights(&widen, WIDTH, 2 * GATES, index, arena);
    read_weights(&narrow, GATES, WIDTH, index, arena);
    read_weights(&head, WIDTH, FADE_FRAMES * STEP, index, arena);
    read_values(head.biases, 1, FADE_FRAMES * STEP, index);
    if (!network)
        return NULL;

    /* With these biases, the nearest shape has the largest output. */
    for (int i = 0; i < SHAPES * LATENTS; i++) {
        float value = mlw_half_at(shapes, i);

        codebook.biases[i / LATENTS] -= value * value / 2;
    }

    network->codebook = codebook;
    network->attend = attend;
    network->attended = attended;
    network->widen = widen;
    network->narrow = narrow;
    network->head = head;
    return network;
}

static int nearest_shape(const PlcNetwork *network, const float *latents)
{
    float weighted[LATENTS], nearness[SHAPES];
    int best = 0;

    for (int i = 0; i < LATENTS; i++)
        weighted[i] = latents[i] * network->importance[i];
    linear(&network->codebook, weighted, 1, STORE, nearness);

    for (int shape = 1; shape < SHAPES; shape++)
        best = nearness[shape] > nearness[best] ? shape : best;
    return best;
}

static float dot(const float *a, const float *b, int count)
{
    float sum = 0;

    for (int i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

static void normalise(const float *values, int count, float *out)
{
    float gain = 1 / sqrtf(dot(values, values, count) / (float)count +
                           LEAST_MEAN_SQUARE);

    for (int i = 0; i < count; i++)
        out[i] = values[i] * gain;
}

/* Normalise a query or a key, and turn its two halves by its position. */
static void place(float *values, int position)
{
    enum {
        HALF = HEAD_WIDTH / 2
    };

    normalise(values, HEAD_WIDTH, values);
    for (int i = 0; i < HALF; i++) {
        float angle = (float)position * powf(ROTARY_BASE, -(float)i / HALF);
        float a = values[i];
        float b = values[HALF + i];

        values[i] = a * cosf(angle) - b * sinf(angle);
        values[HALF + i] = b * cosf(angle) + a * sinf(angle);
    }
}

static void attend(float roles[TOKENS][ROLES][WIDTH], int first, float *heard)
{
    float *query = roles[TOKENS - 1][QUERY] + first;
    float total = 0;

    place(query, TOKENS - 1);
    memset(heard, 0, HEAD_WIDTH * sizeof *heard);

    /* Both are normalised, so no weight can overflow. */
    for (int token = 0; token < TOKENS; token++) {
        float *key = roles[token][KEY] + first;

        place(key, token);

        float weight = expf(dot(query, key, HEAD_WIDTH) / sqrtf(HEAD_WIDTH));

        total += weight;
        for (int i = 0; i < HEAD_WIDTH; i++)
            heard[i] += weight * roles[token][VALUE][first + i];
    }

    for (int i = 0; i < HEAD_WIDTH; i++)
        heard[i] /= total;
}

void mlw_predict_shares(const PlcNetwork *network, const HeardRow *rows,
                        float shares[FADE_FRAMES][STEP])
{
    float embedded[TOKENS][WIDTH], roles[TOKENS][ROLES][WIDTH];
    float state[WIDTH], work[WIDTH], gates[2 * GATES];

    for (int frame = 0; frame < HEARD_FRAMES; frame++) {
        int rise = rows[frame].level - rows[larger(frame - 1, 0)].level;
        const float *shape =
            network->embedding[nearest_shape(network, rows[frame].latents)];
        const float *change =
            network->embedding[SHAPES + MAX_RISE +
                               clamp(rise, -MAX_RISE, MAX_RISE)];

        normalise(shape, WIDTH, embedded[2 * frame]);
        normalise(change, WIDTH, embedded[2 * frame + 1]);
        memcpy(state, change, sizeof state);
    }

    linear(&network->attend, (float *)embedded, TOKENS, STORE, (float *)roles);
    for (int first = 0; first < WIDTH; first += HEAD_WIDTH)
        attend(roles, first, work + first);
    linear(&network->attended, work, 1, ADD_TO_OUTPUT, state);

    normalise(state, WIDTH, work);
    linear(&network->widen, work, 1, STORE, gates);
    for (int i = 0; i < GATES; i++)
        gates[i] *= sigmoid(gates[i]) * gates[GATES + i];
    linear(&network->narrow, gates, 1, ADD_TO_OUTPUT, state);

    linear(&network->head, state, 1, STORE, (float *)shares);
    for (int frame = 0; frame < FADE_FRAMES; frame++)
        for (int band = 0; band < STEP; band++)
            shares[frame][band] = sigmoid(shares[frame][band]);
}
