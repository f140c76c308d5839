/* The library's integer path on its own: for a pack's known answer, for the
 * parsers that check it, and for other kinds of model, which borrow its range
 * coder. This is the one file that looks inside the library's objects. */
#include "binding.h"
#include "coder.h"

static PyObject *new_model(PyTypeObject *type, PyObject *args,
                           PyObject *keywords)
{
    const char *bytes;
    Py_ssize_t length;
    int version = -1;

    if (!PyArg_ParseTuple(args, "y#|i", &bytes, &length, &version))
        return NULL;
    if (version >= 0 && !mlw_dense_version(version))
        return PyErr_Format(PyExc_NotImplementedError,
                            "version %d of the integer layer cannot run here",
                            version);

    mlw_bytes flat = {(const uint8_t *)bytes, (size_t)length};
    size_t size = mlw_model_size(flat);
    Object *self = new_object(type, NULL, Py_None, size);

    if (!self)
        return NULL;

    mlw_model *model = NULL;
    int status = mlw_model_setup(&model, flat, self->memory, size);

    for (int layer = 0; model && version >= 0 && layer < LAYERS; layer++)
        model->layers[layer].run = mlw_dense_version(version);
    self->handle = model;
    return set_up(self, status);
}

static PyObject *predict_shares(PyObject *object, PyObject *array)
{
    const PlcNetwork *network = model_of(object)->plc;
    Borrowed borrowed = {.count = 0};
    const float *values =
        IN(&borrowed, float, array, HEARD_FRAMES *(LATENTS + 1));
    HeardRow rows[HEARD_FRAMES];
    float shares[FADE_FRAMES][STEP];

    for (int frame = 0; values && frame < HEARD_FRAMES; frame++) {
        const float *row = values + frame * (LATENTS + 1);

        memcpy(rows[frame].latents, row, sizeof rows->latents);
        rows[frame].level = (int)bound(row[LATENTS], 0, MAX_LEVEL);
    }

    if (!give_back(&borrowed) || !values || !network)
        return raise_status(MLW_ERROR_ARGUMENT);

    mlw_predict_shares(network, rows, shares);
    return PyBytes_FromStringAndSize((const char *)shares, sizeof shares);
}

static PyMethodDef model_methods[] = {
    {"predict_shares", predict_shares, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

TYPE_SPEC(model_spec, "Model", new_model, model_methods);

typedef struct {
    Coder coder;
    CoderState state;
    int max_frames;
    int16_t *records;
    float *silence, *decoder_inputs;
    uint8_t *payload;
} LoneCoder;

static void lay_out(LoneCoder *lone, const mlw_model *model, int channels,
                    int bins, int frames, Arena *arena)
{
    int rows = frames * channels;

    mlw_coder_lay_out(&lone->coder, model, channels, bins, frames, arena);
    mlw_coder_state_lay_out(&lone->state, model, channels, arena);
    lone->max_frames = frames;
    lone->records = TAKE(arena, int16_t, rows * RECORD);
    lone->silence = TAKE(arena, float, rows *bins);
    lone->decoder_inputs =
        TAKE(arena, float, rows * model->sizes.decoder_inputs);
    lone->payload = TAKE(arena, uint8_t, rows * MAX_ROW_BYTES);
}

static PyObject *new_coder(PyTypeObject *type, PyObject *args,
                           PyObject *keywords)
{
    PyObject *model;
    int channels, bins, frames;
    LoneCoder measured;
    Arena arena = {0};

    if (!PyArg_ParseTuple(args, "O!iii", model_type, &model, &channels, &bins,
                          &frames))
        return NULL;
    if (channels != clamp(channels, 1, MAX_CHANNELS) ||
        bins != clamp(bins, 1, MAX_BINS) ||
        frames != clamp(frames, 1, MLW_MAX_PACKET_FRAMES))
        return raise_status(MLW_ERROR_ARGUMENT);

    TAKE(&arena, LoneCoder, 1);
    lay_out(&measured, model_of(model), channels, bins, frames, &arena);

    Object *self = new_object(type, model, Py_None, arena_size(&arena));

    if (!self)
        return NULL;

    arena = arena_in(memset(self->memory, 0, arena_size(&arena)));

    LoneCoder *lone = self->handle = TAKE(&arena, LoneCoder, 1);

    lay_out(lone, model_of(model), channels, bins, frames, &arena);
    mlw_coder_state_reset(&lone->state, model_of(model), channels);
    return (PyObject *)self;
}

static LoneCoder *begin(PyObject *object, size_t frames)
{
    LoneCoder *lone = ((Object *)object)->handle;

    if (frames < 1 || frames > (size_t)lone->max_frames)
        return (LoneCoder *)raise_status(MLW_ERROR_ARGUMENT);

    mlw_coder_begin(&lone->coder, &lone->state, (int)frames);
    return lone;
}

/* Return the payload of these records, whose bins are all zero. */
static PyObject *encode(PyObject *object, PyObject *args)
{
    const char *records;
    Py_ssize_t size;

    if (!PyArg_ParseTuple(args, "y#", &records, &size))
        return NULL;

    int channels = ((LoneCoder *)((Object *)object)->handle)->coder.channels;
    LoneCoder *lone =
        begin(object, (size_t)size / (channels * RECORD * sizeof(int16_t)));

    if (!lone)
        return NULL;

    int rows = rows_of(&lone->coder);
    Range range = range_writer(lone->payload, (size_t)rows * MAX_ROW_BYTES);

    memcpy(lone->records, records, rows * RECORD * sizeof(int16_t));
    if (!mlw_are_valid_records(&lone->coder.model->sizes, lone->records, rows))
        return raise_status(MLW_ERROR_ARGUMENT);

    mlw_write_payload(&lone->coder, &lone->state, lone->records, NULL,
                      lone->silence, &range);
    mlw_coder_commit(&lone->coder, &lone->state);
    return PyBytes_FromStringAndSize((const char *)lone->payload,
                                     (Py_ssize_t)range.at);
}

static PyObject *parse(PyObject *object, PyObject *args)
{
    const char *payload;
    Py_ssize_t size;
    int frames;
    LoneCoder *lone = PyArg_ParseTuple(args, "y#i", &payload, &size, &frames)
                          ? begin(object, (size_t)frames)
                          : NULL;

    if (!lone)
        return NULL;

    Coder *coder = &lone->coder;
    ParsedPayload parsed = mlw_read_payload(
        coder, (mlw_bytes){(const uint8_t *)payload, (size_t)size}, true,
        lone->records);
    Py_ssize_t rows = rows_of(coder);
    Py_ssize_t bin_bytes = rows * coder->bins * sizeof(int32_t);

    mlw_coder_commit(coder, &lone->state);
    mlw_write_decoder_inputs(coder, lone->decoder_inputs);
    return Py_BuildValue(
        "Ndy#y#y#y#", PyBool_FromLong(parsed.failed), parsed.base_bytes,
        lone->records, (Py_ssize_t)(rows * RECORD * sizeof(int16_t)),
        coder->values, bin_bytes, coder->scales, bin_bytes,
        lone->decoder_inputs,
        (Py_ssize_t)(rows * coder->model->sizes.decoder_inputs *
                     sizeof(float)));
}

static PyObject *reset(PyObject *object, PyObject *unused)
{
    LoneCoder *lone = ((Object *)object)->handle;

    mlw_coder_state_reset(&lone->state, lone->coder.model,
                          lone->coder.channels);
    Py_RETURN_NONE;
}

static PyMethodDef coder_methods[] = {
    {"encode", encode, METH_VARARGS, NULL},
    {"parse", parse, METH_VARARGS, NULL},
    {"reset", reset, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

TYPE_SPEC(coder_spec, "Coder", new_coder, coder_methods);

enum {
    PLAIN_TABLE_SIZE = SYMBOLS + 1
};

/* Return the message's size, or -1. */
static Py_ssize_t code_values(Range *range, int direction, int32_t *values,
                              const int32_t *indices, size_t count,
                              const uint32_t *tables, size_t table_count)
{
    for (size_t i = 0; i < table_count; i++)
        if (!is_valid_table(tables + i * PLAIN_TABLE_SIZE))
            return -1;

    for (size_t i = 0; i < count; i++) {
        if ((uint32_t)indices[i] >= table_count ||
            (direction == WRITE && values[i] >> MAX_ESCAPE_BITS))
            return -1;

        uint32_t value =
            code_value(range, direction, tables + indices[i] * PLAIN_TABLE_SIZE,
                       0, (uint32_t)values[i]);

        if (direction == READ)
            values[i] = (int32_t)value;
    }

    size_t size = direction == WRITE ? range_close(range) : 0;

    return range->failed ? -1 : (Py_ssize_t)size;
}

PyObject *py_code_values(PyObject *module, PyObject *args)
{
    PyObject *data, *value_array, *index_array, *table_array;
    Py_ssize_t count, table_count;
    Py_ssize_t size = -1;
    int writing;

    if (!PyArg_ParseTuple(args, "pnnOOOO", &writing, &count, &table_count,
                          &data, &value_array, &index_array, &table_array))
        return NULL;

    Borrowed borrowed = {.count = 0};
    uint8_t *bytes = borrow(&borrowed, data, 0, 1, writing);
    int32_t *values =
        borrow(&borrowed, value_array, (size_t)count, sizeof *values, !writing);
    const int32_t *indices = IN(&borrowed, int32_t, index_array, (size_t)count);
    const uint32_t *tables =
        IN(&borrowed, uint32_t, table_array,
           (uint32_t)table_count * (size_t)PLAIN_TABLE_SIZE);

    if (!borrowed.failed && borrowed.count == COUNT_OF(borrowed.views)) {
        size_t room = (size_t)borrowed.views[0].len;
        Range range = writing ? range_writer(bytes, room)
                              : range_reader((mlw_bytes){bytes, room});

        WITHOUT_GIL(size = code_values(&range, writing ? WRITE : READ, values,
                                       indices, (size_t)count, tables,
                                       (uint32_t)table_count));
    }
    return give_back(&borrowed) ? PyLong_FromSsize_t(size) : NULL;
}
