/* The engine through which Python runs the float networks.
 *
 * It asks the object's `networks` for one of the stream's shape, copies into
 * that one's tensors, and has it run. Python never sees the library's memory.
 */
#include "binding.h"
#include "format.h"

static float *tensor(Borrowed *borrowed, PyObject *network, const char *name,
                     size_t values)
{
    PyObject *array =
        borrowed->failed ? NULL : PyObject_GetAttrString(network, name);
    float *found = OUT(borrowed, float, array, values);

    Py_XDECREF(array);
    return found;
}

static bool run_bound(PyObject *network, const mlw_network_run *run,
                      size_t before, size_t after)
{
    size_t rows = (size_t)run->frames * run->channels;
    Borrowed borrowed = {.count = 0};
    float *inputs =
        tensor(&borrowed, network, "inputs", rows * run->input_values);
    float *past = tensor(&borrowed, network, "past", run->past_values);
    const float *outputs =
        tensor(&borrowed, network, "outputs", rows * (before + after));
    const float *next_past =
        tensor(&borrowed, network, "next_past", run->past_values);
    PyObject *result = NULL;

    if (inputs && past && outputs && next_past) {
        memcpy(inputs, run->inputs, rows * run->input_values * sizeof(float));
        memcpy(past, run->past, run->past_values * sizeof(float));
        result = PyObject_CallMethod(network, "run", NULL);
    }

    for (size_t row = 0; result && row < rows;
         row++, outputs += before + after) {
        float *out = run->outputs + row * run->output_values;

        memcpy(out, outputs, before * sizeof *out);
        memcpy(out + run->output_values - after, outputs + before,
               after * sizeof *out);
    }
    if (result)
        memcpy(run->next_past, next_past, run->past_values * sizeof(float));

    Py_XDECREF(result);
    return give_back(&borrowed) && result;
}

static bool run_in_python(void *context, const mlw_network_run *run)
{
    Object *self = context;
    PyGILState_STATE gil = PyGILState_Ensure();

    /* A run that needs no output at all is not worth a graph of its own. */
    int from = run->unused_from;
    int to =
        run->unused_to - from == run->output_values ? D_NOISE : run->unused_to;
    const char *name =
        run->network == MLW_NETWORK_ENCODER ? "encoder" : "decoder";
    PyObject *network = PyObject_CallFunction(self->networks, "siiii", name,
                                              self->stream.packet_frames,
                                              run->channels, from, to);
    bool has_run = network && run_bound(network, run, (size_t)from,
                                        (size_t)(run->output_values - to));

    Py_XDECREF(network);
    PyGILState_Release(gil);
    return has_run;
}

mlw_engine engine_of(Object *self, int least_frames)
{
    return (mlw_engine){self->networks ? run_in_python : NULL, self,
                        least_frames};
}
