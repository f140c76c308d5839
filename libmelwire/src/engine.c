/* The built-in engine.
 *
 * Both float networks are a linear entry, some residual blocks, and a linear
 * head that also sees the first of the inputs. Block b is a causal convolution
 * of two taps, 2^b frames apart, then a rectifier and a second linear layer.
 * All that a stream keeps is each block's last 2^b frames of input. */
#include "engine.h"

size_t mlw_past_values(const Network *network, int channels)
{
    size_t frames = ((size_t)1 << network->blocks) - 1;

    return frames * channels * network->entry.outputs;
}

void mlw_network_lay_out(NetworkWork *work, const Network *network, int frames,
                         int channels, Arena *arena)
{
    size_t rows = (size_t)frames * channels;
    size_t past_values = mlw_past_values(network, channels);
    int mixed_width = 0;

    for (int block = 0; block < network->blocks; block++)
        mixed_width = larger(mixed_width, network->mix[block].outputs);

    work->inputs = TAKE(arena, float, rows * network->entry.inputs);
    work->hidden = arena_take(arena, past_values * sizeof(float),
                              rows * network->entry.outputs * sizeof(float));
    work->mixed = TAKE(arena, float, rows *mixed_width);
    work->run = (mlw_network_run){
        .frames = frames,
        .channels = channels,
        .input_values = network->entry.inputs,
        .output_values = network->head.outputs,
        .past_values = past_values,
        .inputs = work->inputs,
    };
    work->run.outputs = TAKE(arena, float, rows * network->head.outputs);
    work->run.next_past = TAKE(arena, float, past_values);
}

/* The encoder's last inputs tell of a pair's primary, so they are 0 in mono. */
static void run_entry(const Linear *entry, const NetworkWork *work)
{
    const mlw_network_run *run = &work->run;
    int rows = run->frames * run->channels;
    Product product =
        whole_product(entry, run->inputs, rows, STORE, work->hidden);

    if (run->network == MLW_NETWORK_ENCODER && run->channels == 1)
        product.parts[0].width -= ENVELOPE;
    entry->run(entry, &product);
}

static void run_blocks(const Network *network, const NetworkWork *work)
{
    const mlw_network_run *run = &work->run;
    const float *past = run->past;
    float *next_past = run->next_past;
    int rows = run->frames * run->channels;
    int width = network->entry.outputs;

    for (int block = 0; block < network->blocks; block++) {
        const Linear *mix = &network->mix[block];
        int reach = (run->channels << block) * width;
        float *earlier = work->hidden - reach;
        const Linear *out = &network->out[block];
        Product taps =
            whole_product(mix, work->hidden, rows, RECTIFY, work->mixed);
        Product back =
            whole_product(out, work->mixed, rows, ADD_TO_OUTPUT, work->hidden);

        taps.parts[0] = (Columns){work->hidden, width, width};
        taps.parts[1] = (Columns){earlier, width, width};
        back.is_sparse = true; /* nine in ten, in the bundled models */

        memcpy(earlier, past, reach * sizeof *past);
        memcpy(next_past, earlier + rows * width, reach * sizeof *past);
        past += reach;
        next_past += reach;

        mix->run(mix, &taps);
        out->run(out, &back);
    }
}

bool mlw_run_network(const mlw_engine *engine, const Network *network,
                     const NetworkWork *work)
{
    const mlw_network_run *run = &work->run;

    if (engine->run && run->frames >= engine->least_frames)
        return engine->run(engine->context, run);

    const Linear *head = &network->head;
    int rows = run->frames * run->channels;
    int width = network->entry.outputs;
    Product product = {
        .parts = {{work->hidden, width, width},
                  {run->inputs, head->inputs - width, run->input_values}},
        .rows = rows,
        .end_output = run->unused_from,
        .out = run->outputs,
    };

    run_entry(&network->entry, work);
    run_blocks(network, work);

    head->run(head, &product);
    product.first_output = run->unused_to;
    product.end_output = head->outputs;
    if (product.first_output < product.end_output)
        head->run(head, &product);
    return true;
}
