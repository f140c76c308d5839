/* From flat weights to a model. One pass over the index serves both to measure
 * and to unpack: weights are copied only if the arena has memory. */
#include "model.h"

enum {
    TOOL_PITCH = 1,
    TOOL_LIMITER = 2,
    TOOL_TONES = 4,
    TOOL_IMPACTS = 8,
    TOOL_PEAK = 16,
    TOOL_LEFT_RIGHT = 32,
    ALL_TOOLS = 63,
};

bool mlw_derive_sizes(Sizes *s)
{
    int first_tool = s->impacts   ? R_IMPACTS
                     : s->peak    ? R_PEAK
                     : s->limiter ? R_CEILING
                     : s->pitch   ? R_PITCH
                                  : RECORD;
    int harmonic_bands = s->pitch ? HARMONIC_BANDS : 0;

    if (s->prior_width <= 0 || s->prior_width > s->width ||
        s->width > MAX_WIDTH || (s->width | s->prior_width) % DENSE_BLOCK)
        return false;

    s->conditions = s->pitch ? MAX_CONDITIONS : PLAIN_CONDITIONS;
    s->coded_latents = first_tool - R_LATENTS;
    s->features = F_COMB + harmonic_bands;
    s->encoder_inputs = s->features + s->conditions + ENVELOPE;
    s->own_inputs = LATENTS + s->conditions;
    s->entropy_inputs = s->own_inputs + LATENTS;
    s->entropy_outputs = E_COMB + harmonic_bands;
    s->decoder_inputs = s->own_inputs + s->width;
    s->decoder_outputs = D_FRAME_COMB + HARMONIC_CONTROLS * harmonic_bands;
    return true;
}

static bool read_sizes(Sizes *sizes, FlatIndex *index)
{
    uint32_t width = next_field(index);
    uint32_t prior_width = next_field(index);
    uint32_t tools = next_field(index);

    *sizes = (Sizes){
        .width = (int)width,
        .prior_width = (int)prior_width,
        .pitch = tools & TOOL_PITCH,
        .limiter = tools & TOOL_LIMITER,
        .tones = tools & TOOL_TONES,
        .impacts = tools & TOOL_IMPACTS,
        .peak = tools & TOOL_PEAK,
        .left_right = tools & TOOL_LEFT_RIGHT,
    };
    return tools <= ALL_TOOLS && mlw_derive_sizes(sizes);
}

static void read_layers(mlw_model *model, FlatIndex *index, Arena *arena)
{
    const Sizes *s = &model->sizes;
    const struct {
        int inputs, outputs;
    } shapes[LAYERS] = {
        [PRECISION] = {s->conditions, LATENTS},
        [LEVEL_PRIOR] = {2 * s->width, 2},
        [PRIOR_HIDDEN] = {s->entropy_inputs + s->width, s->prior_width},
        [PRIOR_HEAD] = {s->prior_width + 2 * LATENTS, 2 * LATENTS},
        [ENTRY] = {s->entropy_inputs, s->width},
        [MIX_0] = {2 * s->width, s->width},
        [OUT_0] = {s->width, s->width},
        [MIX_1] = {2 * s->width, s->width},
        [OUT_1] = {s->width, s->width},
        [HEAD] = {s->width + s->own_inputs, s->entropy_outputs},
    };
    int weight_count = 0;
    int output_count = 0;

    for (int i = 0; i < LAYERS; i++) {
        weight_count += shapes[i].inputs * shapes[i].outputs;
        output_count += shapes[i].outputs;
    }

    const uint8_t *weights = next_tensor(index, 1, weight_count, 1).data;
    const uint8_t *steps = next_tensor(index, 1, output_count, 4).data;
    const uint8_t *biases = next_tensor(index, 1, output_count, 4).data;

    for (int i = 0; i < LAYERS && !index->failed; i++) {
        mlw_layer_lay_out(&model->layers[i], shapes[i].inputs,
                          shapes[i].outputs, arena);
        if (arena->base)
            mlw_layer_init(&model->layers[i], shapes[i].outputs, weights, steps,
                           biases);

        weights += shapes[i].inputs * shapes[i].outputs;
        steps += 4 * shapes[i].outputs;
        biases += 4 * shapes[i].outputs;
    }
}

static void read_tables(mlw_model *model, FlatIndex *index)
{
    enum {
        TABLES = LATENT_TABLES + BIN_TABLES
    };

    const uint8_t *bytes = next_tensor(index, 1, TABLES * TABLE_SIZE, 4).data;

    for (int i = 0; i < TABLES && !index->failed; i++) {
        int bin_table = i - LATENT_TABLES;
        uint32_t *table = bin_table < 0 ? model->latent_tables[i]
                                        : model->bin_tables[bin_table];

        for (int at = 0; at < TABLE_SIZE; at++, bytes += 4)
            table[at] = little_endian_32(bytes);
        index->failed |=
            !is_valid_table(table) || table[TABLE_SHIFT] > MAX_TABLE_SHIFT;

        if (bin_table >= 0)
            model->zero_chances[bin_table] = table[TABLE_SHIFT] ? 0 : table[1];
    }
}

static void read_linear(Linear *layer, int inputs, int outputs,
                        FlatIndex *index, Arena *arena)
{
    Tensor weights = next_tensor(index, outputs, inputs, HALF_BYTES);
    Tensor biases = next_tensor(index, 1, weights.rows, HALF_BYTES);

    mlw_linear_lay_out(layer, weights.columns, weights.rows, arena);
    if (arena->base)
        mlw_linear_init(layer, weights.data, biases.data);
}

static void read_network(Network *network, int inputs, int outputs,
                         FlatIndex *index, Arena *arena)
{
    uint32_t blocks = next_field(index);

    index->failed |= blocks > MAX_BLOCKS;
    network->blocks = index->failed ? 0 : (int)blocks;
    read_linear(&network->entry, inputs, ANY_COUNT, index, arena);

    int width = network->entry.outputs;

    for (int block = 0; block < network->blocks; block++) {
        Linear *mix = &network->mix[block];

        read_linear(mix, 2 * width, ANY_COUNT, index, arena);
        read_linear(&network->out[block], mix->outputs, width, index, arena);
    }

    read_linear(&network->head, ANY_COUNT, outputs, index, arena);
    index->failed |=
        network->head.inputs < width || network->head.inputs > width + inputs;
}

/* Return false if the weights cannot be used. */
static bool read_model(mlw_model *model, mlw_bytes flat, Arena *arena)
{
    const Sizes *s = &model->sizes;
    FlatIndex index = {flat, FLAT_FIELDS_AT, false};

    if (!flat.data || flat.size < FLAT_FIELDS_AT ||
        memcmp(flat.data, "MLWM", 4) ||
        little_endian_32(flat.data + FLAT_VERSION_AT) != FLAT_VERSION ||
        !read_sizes(&model->sizes, &index))
        return false;

    memcpy(model->id, flat.data + FLAT_ID_AT, sizeof model->id);
    read_layers(model, &index, arena);
    read_tables(model, &index);
    read_network(&model->encoder, s->encoder_inputs, LATENTS, &index, arena);
    read_network(&model->decoder, s->decoder_inputs, s->decoder_outputs, &index,
                 arena);
    model->plc =
        next_field(&index) ? mlw_plc_network_read(&index, arena) : NULL;

    if (arena->base) {
        mlw_geometry_init(&model->geometry);
        mlw_rate_curve_init(&model->rate_curve);
    }
    model->pitch =
        s->pitch ? mlw_pitch_tables_new(&model->geometry, arena) : NULL;
    model->comb = s->pitch ? NULL : mlw_comb_tables_new(arena);
    return !index.failed;
}

/* Adler-32, as in zlib, which is several times as fast as a plain CRC. */
static uint32_t adler32(const uint8_t *bytes, size_t size)
{
    enum {
        MODULUS = 65521,
        RUN_BYTES = 4096,
    };

    uint32_t sum = 1;
    uint32_t sum_of_sums = 0;

    for (size_t first = 0; first < size; first += RUN_BYTES) {
        uint32_t count =
            size - first < RUN_BYTES ? (uint32_t)(size - first) : RUN_BYTES;

        sum_of_sums += count * sum;
        for (uint32_t i = 0; i < count; i++) {
            sum += bytes[first + i];
            sum_of_sums += (count - i) * bytes[first + i];
        }
        sum %= MODULUS;
        sum_of_sums %= MODULUS;
    }
    return sum_of_sums << 16 | sum;
}

size_t mlw_model_size(mlw_bytes flat)
{
    mlw_model measured;
    Arena arena = {0};

    TAKE(&arena, mlw_model, 1);
    return read_model(&measured, flat, &arena) ? arena_size(&arena) : 0;
}

int mlw_model_setup(mlw_model **model, mlw_bytes flat, void *memory,
                    size_t size)
{
    size_t needed = mlw_model_size(flat);

    if (!model)
        return MLW_ERROR_ARGUMENT;
    if (!needed || little_endian_32(flat.data + FLAT_CHECKSUM_AT) !=
                       adler32(flat.data + FLAT_ID_AT, flat.size - FLAT_ID_AT))
        return MLW_ERROR_MODEL_DATA;
    if (!memory || size < needed)
        return MLW_ERROR_MEMORY;

    Arena arena = arena_in(memory);

    *model = TAKE(&arena, mlw_model, 1);
    read_model(*model, flat, &arena);
    return MLW_OK;
}

const uint8_t *mlw_model_id(const mlw_model *model)
{
    return model ? model->id : NULL;
}
