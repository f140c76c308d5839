/* The library's encoder and decoder of payloads. */
#include "binding.h"

static PyObject *new_encoder(PyTypeObject *type, PyObject *args,
                             PyObject *keywords)
{
    PyObject *model, *networks;
    mlw_stream stream;
    int least_frames = 0;

    if (!PyArg_ParseTuple(args, "O!O&O|i", model_type, &model, as_stream,
                          &stream, &networks, &least_frames))
        return NULL;

    size_t size = mlw_encoder_size(model_of(model), &stream);
    Object *self = new_object(type, model, networks, size);

    if (!self)
        return NULL;

    mlw_engine engine = engine_of(self, least_frames);
    mlw_encoder *encoder = NULL;
    int status = mlw_encoder_setup(&encoder, model_of(model), &stream, &engine,
                                   self->memory, size);

    self->handle = encoder;
    self->stream = stream;
    self->workspace.size = mlw_workspace_size(model_of(model), &stream);
    return set_up(self, status);
}

/* Add the payload, if `status` says that there is one. Return the status. */
static int add_payload(PyObject *packets, int status,
                       const mlw_payload *payload)
{
    if (status <= 0)
        return status;
    return append_new(packets, packet_of(payload)) ? status : MLW_ERROR_MEMORY;
}

static PyObject *begin_packets(Object *self)
{
    PyObject *packets = PyList_New(0);

    if (packets && !enter(self))
        Py_CLEAR(packets);
    return packets;
}

static PyObject *end_packets(Object *self, PyObject *packets, int status)
{
    leave(self);
    if (status >= 0)
        return packets;

    Py_DECREF(packets);
    return raise_status(status);
}

static PyObject *push(PyObject *object, PyObject *array)
{
    Object *self = (Object *)object;
    Borrowed borrowed = {.count = 0};
    const float *audio = IN(&borrowed, float, array, 0);
    size_t left = audio ? (size_t)borrowed.views[0].len / sizeof *audio /
                              self->stream.channels
                        : 0;
    PyObject *packets = borrowed.failed ? NULL : begin_packets(self);
    int status = MLW_OK;

    while (packets) {
        mlw_payload payload;
        size_t taken = 0;

        WITHOUT_GIL(status = mlw_encode(self->handle, self->workspace, audio,
                                        left, &taken, &payload));
        status = add_payload(packets, status, &payload);
        if (status < 0 || taken == left)
            break;

        audio += taken * self->stream.channels;
        left -= taken;
    }
    give_back(&borrowed);
    return packets ? end_packets(self, packets, status) : NULL;
}

static PyObject *skip(PyObject *object, PyObject *count)
{
    Object *self = (Object *)object;
    uint64_t samples = PyLong_AsUnsignedLongLong(count);
    PyObject *packets = PyErr_Occurred() ? NULL : begin_packets(self);
    mlw_payload payload;
    int status;

    if (!packets)
        return NULL;

    WITHOUT_GIL(status = mlw_encoder_skip(self->handle, self->workspace,
                                          samples, &payload));
    return end_packets(self, packets, add_payload(packets, status, &payload));
}

static PyObject *flush(PyObject *object, PyObject *unused)
{
    Object *self = (Object *)object;
    PyObject *packets = begin_packets(self);
    mlw_payload payload;
    int status;

    if (!packets)
        return NULL;

    do
        WITHOUT_GIL(status = mlw_encoder_flush(self->handle, self->workspace,
                                               &payload));
    while ((status = add_payload(packets, status, &payload)) > 0);
    return end_packets(self, packets, status);
}

static PyObject *set_number(PyObject *object, PyObject *number,
                            int (*set)(mlw_encoder *, double))
{
    double value = PyFloat_AsDouble(number);
    int status = PyErr_Occurred() ? MLW_ERROR_ARGUMENT
                                  : set(((Object *)object)->handle, value);

    return status ? raise_status(status) : Py_NewRef(Py_None);
}

static PyObject *set_bitrate(PyObject *object, PyObject *kbps)
{
    return set_number(object, kbps, mlw_encoder_set_bitrate);
}

static PyObject *hold_quality(PyObject *object, PyObject *quality)
{
    return set_number(object, quality, mlw_encoder_hold_quality);
}

static PyObject *set_detail(PyObject *object, PyObject *detail)
{
    mlw_encoder_set_detail(((Object *)object)->handle, detail == Py_True);
    Py_RETURN_NONE;
}

static PyObject *request_sync(PyObject *object, PyObject *unused)
{
    mlw_encoder_request_sync(((Object *)object)->handle);
    Py_RETURN_NONE;
}

static PyObject *replaced_samples(PyObject *object, PyObject *unused)
{
    return PyLong_FromUnsignedLongLong(
        mlw_encoder_losses(((Object *)object)->handle).replaced_samples);
}

static PyMethodDef encoder_methods[] = {
    {"push", push, METH_O, NULL},
    {"skip", skip, METH_O, NULL},
    {"flush", flush, METH_NOARGS, NULL},
    {"set_bitrate", set_bitrate, METH_O, NULL},
    {"hold_quality", hold_quality, METH_O, NULL},
    {"set_detail", set_detail, METH_O, NULL},
    {"request_sync", request_sync, METH_NOARGS, NULL},
    {"replaced_samples", replaced_samples, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

TYPE_SPEC(encoder_spec, "Encoder", new_encoder, encoder_methods);

/* The timeline limits the peaks of every kind of model, so this does not. */
static PyObject *new_decoder(PyTypeObject *type, PyObject *args,
                             PyObject *keywords)
{
    PyObject *model, *networks;
    mlw_stream stream;
    int least_frames = 0;

    if (!PyArg_ParseTuple(args, "O!O&O|i", model_type, &model, as_stream,
                          &stream, &networks, &least_frames))
        return NULL;

    size_t size = mlw_decoder_size(model_of(model), &stream);
    Object *self = new_object(type, model, networks, size);

    if (!self)
        return NULL;

    mlw_engine engine = engine_of(self, least_frames);
    mlw_decoder *decoder = NULL;
    int status = mlw_decoder_setup(&decoder, model_of(model), &stream, INFINITY,
                                   &engine, self->memory, size);

    self->handle = decoder;
    self->stream = stream;
    self->workspace.size = mlw_workspace_size(model_of(model), &stream);
    return set_up(self, status);
}

static size_t packet_rows(const Object *self)
{
    return (size_t)self->stream.packet_frames * self->stream.channels;
}

static PyObject *decode(PyObject *object, PyObject *args)
{
    Object *self = (Object *)object;
    PyObject *audio, *frames, *records;
    const char *bytes;
    Py_ssize_t size;
    unsigned long long index;
    int sync, tail_samples;

    if (!PyArg_ParseTuple(args, "z#KpO&OOO", &bytes, &size, &index, &sync,
                          as_tail, &tail_samples, &audio, &frames, &records))
        return NULL;

    Borrowed borrowed = {.count = 0};
    size_t rows = packet_rows(self);
    mlw_payload payload = {
        {(const uint8_t *)bytes, (size_t)size}, index, sync, tail_samples};
    mlw_output output = {0};
    int status = MLW_ERROR_ARGUMENT;

    output.audio =
        OUT(&borrowed, float, audio, rows * self->stream.frame_samples);
    output.frames = OUT(&borrowed, float, frames, rows *MLW_BANDS);
    output.latents = OUT(&borrowed, int16_t, records, rows * MLW_RECORD);

    if (!borrowed.failed && enter(self)) {
        if (bytes)
            WITHOUT_GIL(status = mlw_decode(self->handle, self->workspace,
                                            &payload, &output));
        else
            WITHOUT_GIL(status = mlw_conceal(self->handle, self->workspace,
                                             tail_samples, &output));
        leave(self);
    }

    give_back(&borrowed);
    if (status)
        return raise_status(status);
    return Py_BuildValue("iiNdNd", output.sample_count, output.frame_count,
                         PyBool_FromLong(output.concealed), output.base_bytes,
                         PyBool_FromLong(output.suspect), (double)output.peak);
}

static PyObject *strip(PyObject *object, PyObject *args)
{
    Object *self = (Object *)object;
    const char *bytes;
    Py_ssize_t size;
    unsigned long long index;
    int sync, tail_samples, status;
    mlw_bytes stripped;

    if (!PyArg_ParseTuple(args, "y#KpO&", &bytes, &size, &index, &sync, as_tail,
                          &tail_samples) ||
        !enter(self))
        return NULL;

    mlw_payload payload = {
        {(const uint8_t *)bytes, (size_t)size}, index, sync, tail_samples};

    WITHOUT_GIL(
        status = mlw_strip(self->handle, self->workspace, &payload, &stripped));

    PyObject *result =
        status ? raise_status(status)
               : PyBytes_FromStringAndSize((const char *)stripped.data,
                                           (Py_ssize_t)stripped.size);

    leave(self);
    return result;
}

static PyObject *decode_latents(PyObject *object, PyObject *args)
{
    Object *self = (Object *)object;
    PyObject *records, *frames;

    if (!PyArg_ParseTuple(args, "OO", &records, &frames))
        return NULL;

    Borrowed borrowed = {.count = 0};
    const int16_t *values =
        IN(&borrowed, int16_t, records, packet_rows(self) * MLW_RECORD);
    mlw_output output = {0};
    int status = MLW_ERROR_ARGUMENT;

    output.frames =
        OUT(&borrowed, float, frames, packet_rows(self) * MLW_BANDS);
    if (!borrowed.failed && enter(self)) {
        WITHOUT_GIL(status = mlw_decode_latents(self->handle, self->workspace,
                                                values, &output));
        leave(self);
    }

    give_back(&borrowed);
    return status ? raise_status(status) : Py_NewRef(Py_None);
}

static PyMethodDef decoder_methods[] = {
    {"decode", decode, METH_VARARGS, NULL},
    {"strip", strip, METH_VARARGS, NULL},
    {"decode_latents", decode_latents, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

TYPE_SPEC(decoder_spec, "Decoder", new_decoder, decoder_methods);

PyObject *py_bitrates(PyObject *module, PyObject *args)
{
    mlw_stream stream;

    if (!PyArg_ParseTuple(args, "O&", as_stream, &stream))
        return NULL;

    mlw_bitrates range = mlw_stream_bitrates(&stream);

    return Py_BuildValue("ddd", range.least_kbps, range.most_kbps,
                         range.default_kbps);
}
