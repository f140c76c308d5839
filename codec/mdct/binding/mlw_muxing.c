/* The library's muxer of .mlw files, and its writers of single fields. */
#include "binding.h"
#include "muxer.h"

static bool put_bytes(void *context, const void *bytes, size_t size)
{
    char **at = context;

    memcpy(*at, bytes, size);
    *at += size;
    return true;
}

static PyObject *new_muxer(PyTypeObject *type, PyObject *args,
                           PyObject *keywords)
{
    mlw_stream stream;

    if (!PyArg_ParseTuple(args, "O&", as_valid_stream, &stream))
        return NULL;

    Object *self = new_object(type, NULL, Py_None, sizeof(Muxer));

    if (self)
        *(Muxer *)self->memory = (Muxer){stream, .write = put_bytes};
    return (PyObject *)self;
}

static PyObject *mux_packet(Muxer *muxer, const mlw_payload *payload,
                            bool pre_roll)
{
    char *start = malloc(payload->bytes.size + MAX_FRAMING_BYTES), *at = start;

    if (!start)
        return PyErr_NoMemory();
    muxer->context = &at;

    enum Misfit misfit = mlw_mux_packet(muxer, payload, pre_roll);
    PyObject *result = misfit ? PyLong_FromLong(misfit)
                              : PyBytes_FromStringAndSize(start, at - start);

    free(start);
    return result;
}

static PyObject *write_packet(PyObject *object, PyObject *args)
{
    Py_buffer view;
    long long index;
    int sync, tail_samples, pre_roll;

    if (!PyArg_ParseTuple(args, "y*LpO&p", &view, &index, &sync, as_tail,
                          &tail_samples, &pre_roll))
        return NULL;

    mlw_payload payload = {
        {view.buf, (size_t)view.len}, (uint64_t)index, sync, tail_samples};
    PyObject *result =
        index < 0 ? PyLong_FromLong(IMPOSSIBLE_GAP)
                  : mux_packet(((Object *)object)->memory, &payload, pre_roll);

    PyBuffer_Release(&view);
    return result;
}

static PyObject *end_file(PyObject *object, PyObject *for_good)
{
    Muxer *muxer = ((Object *)object)->memory, copy = *muxer;
    char start[MAX_FRAMING_BYTES], *at = start;

    copy.context = &at;
    mlw_mux_end(&copy);
    if (for_good == Py_True)
        *muxer = copy;
    return PyBytes_FromStringAndSize(start, at - start);
}

static PyMethodDef muxer_methods[] = {
    {"write", write_packet, METH_VARARGS, NULL},
    {"end", end_file, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

TYPE_SPEC(muxer_spec, "Muxer", new_muxer, muxer_methods);

PyObject *py_pack_info(PyObject *module, PyObject *args)
{
    uint8_t fields[MAX_FIELDS_BYTES];
    unsigned long long tag_bytes = 0;
    mlw_stream stream;

    if (!PyArg_ParseTuple(args, "O&|K", as_valid_stream, &stream, &tag_bytes))
        return NULL;

    fields[0] = (uint8_t)mlw_version_for(&stream, tag_bytes);

    int size = 1 + mlw_put_settings(fields + 1, &stream, stream.model_id_bytes);

    return PyBytes_FromStringAndSize((char *)fields, size);
}

PyObject *py_pack_end(PyObject *module, PyObject *args)
{
    uint8_t fields[MAX_FIELDS_BYTES];
    unsigned long long next_index;
    int tail_samples, segment;

    if (!PyArg_ParseTuple(args, "KO&p", &next_index, as_tail, &tail_samples,
                          &segment))
        return NULL;

    int size =
        mlw_put_end(fields, next_index, tail_samples, segment * SEGMENT_FLAG);

    return PyBytes_FromStringAndSize((char *)fields, size);
}

PyObject *py_overheads(PyObject *module, PyObject *args)
{
    unsigned long long index;
    mlw_stream stream;
    double kbps;

    if (!PyArg_ParseTuple(args, "O&Kd", as_valid_stream, &stream, &index,
                          &kbps))
        return NULL;
    if (!(kbps >= 0 && kbps <= 1e6))
        return raise_status(MLW_ERROR_BITRATE);

    return Py_BuildValue("iii", mlw_file_overhead(&stream),
                         mlw_interval_overhead(&stream, index),
                         mlw_packet_overhead(&stream, kbps));
}
