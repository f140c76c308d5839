/* The library's encoder and decoder of raw packets. */
#include "binding.h"

/* For "O&", from a tuple of the fields in this order. */
static int as_settings(PyObject *fields, mlw_settings *settings)
{
    int dtx = 0;
    int cbr = 0;

    *settings = (mlw_settings){0};

    bool parsed = PyArg_ParseTuple(
        fields, "iiidiipp", &settings->sample_rate_hz, &settings->channels,
        &settings->packet_ms, &settings->bitrate_kbps, &settings->redundancy,
        &settings->max_bytes, &dtx, &cbr);

    settings->dtx = dtx;
    settings->cbr = cbr;
    return parsed;
}

static PyObject *tuple_of(mlw_packet_limits limits)
{
    return Py_BuildValue("ddi", limits.bitrates.least_kbps,
                         limits.bitrates.most_kbps, limits.least_max_bytes);
}

PyObject *py_packet_limits(PyObject *module, PyObject *args)
{
    mlw_settings settings;
    mlw_packet_limits limits;

    if (!PyArg_ParseTuple(args, "O&", as_settings, &settings))
        return NULL;

    int status = mlw_packet_limits_for(&settings, &limits);

    return status ? raise_status(status) : tuple_of(limits);
}

static PyObject *new_encoder(PyTypeObject *type, PyObject *args,
                             PyObject *keywords)
{
    PyObject *model, *networks;
    mlw_settings settings;

    if (!PyArg_ParseTuple(args, "O!O&O", model_type, &model, as_settings,
                          &settings, &networks))
        return NULL;

    size_t size = mlw_packet_encoder_size(model_of(model), &settings);
    Object *self = new_object(type, model, networks, size);

    if (!self)
        return NULL;

    mlw_engine engine = engine_of(self, 0);
    mlw_packet_encoder *encoder = NULL;
    int status = mlw_packet_encoder_setup(&encoder, model_of(model), &settings,
                                          &engine, self->memory, size);

    self->handle = encoder;
    mlw_parse_config(mlw_packet_encoder_config(encoder), &self->stream);
    return set_up(self, status);
}

static PyObject *bytes_of(mlw_bytes bytes)
{
    return PyBytes_FromStringAndSize((const char *)bytes.data,
                                     (Py_ssize_t)bytes.size);
}

static PyObject *config(PyObject *object, PyObject *unused)
{
    return bytes_of(mlw_packet_encoder_config(((Object *)object)->handle));
}

/* Return the status of the last call, which is 0 once all is done. */
static int code_packets(Object *self, const float *audio, size_t left,
                        PyObject *packets)
{
    for (;;) {
        mlw_bytes packet = {NULL, 0};
        int taken;

        if (audio)
            WITHOUT_GIL(
                taken = mlw_packet_encode(self->handle, audio, left, &packet));
        else
            WITHOUT_GIL(taken =
                            mlw_packet_encoder_flush(self->handle, &packet));

        if (taken <= 0)
            return taken;
        if (packet.size && !append_new(packets, bytes_of(packet)))
            return MLW_ERROR_MEMORY;

        if (audio) {
            audio += taken * self->stream.channels;
            left -= (size_t)taken;
            if (!left)
                return MLW_OK;
        }
    }
}

/* None ends the stream. */
static PyObject *push(PyObject *object, PyObject *array)
{
    Object *self = (Object *)object;
    Borrowed borrowed = {.count = 0};
    const float *audio = IN(&borrowed, float, array, 0);
    size_t samples = audio ? (size_t)borrowed.views[0].len / sizeof *audio /
                                 self->stream.channels
                           : 0;
    PyObject *packets = borrowed.failed ? NULL : PyList_New(0);
    int status = MLW_ERROR_ARGUMENT;

    if (packets && enter(self)) {
        status = samples || array == Py_None
                     ? code_packets(self, audio, samples, packets)
                     : MLW_OK;
        leave(self);
    }

    give_back(&borrowed);
    if (!status)
        return packets;

    Py_XDECREF(packets);
    return raise_status(status);
}

static PyObject *set(PyObject *object, PyObject *args)
{
    Object *self = (Object *)object;
    double kbps;
    int redundancy, max_bytes;

    if (!PyArg_ParseTuple(args, "dii", &kbps, &redundancy, &max_bytes) ||
        !enter(self))
        return NULL;

    int status =
        mlw_packet_encoder_set(self->handle, kbps, redundancy, max_bytes);

    leave(self);
    return status ? raise_status(status) : Py_NewRef(Py_None);
}

static PyObject *limits(PyObject *object, PyObject *args)
{
    int redundancy;

    if (!PyArg_ParseTuple(args, "i", &redundancy))
        return NULL;
    return tuple_of(
        mlw_packet_encoder_limits(((Object *)object)->handle, redundancy));
}

static PyObject *losses(PyObject *object, PyObject *unused)
{
    mlw_losses found = mlw_packet_encoder_losses(((Object *)object)->handle);

    return Py_BuildValue("KK", (unsigned long long)found.replaced_samples,
                         (unsigned long long)found.muted_packets);
}

static PyMethodDef encoder_methods[] = {
    {"config", config, METH_NOARGS, NULL},
    {"push", push, METH_O, NULL},
    {"set", set, METH_VARARGS, NULL},
    {"limits", limits, METH_VARARGS, NULL},
    {"losses", losses, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

TYPE_SPEC(packet_encoder_spec, "PacketEncoder", new_encoder, encoder_methods);

static PyObject *new_decoder(PyTypeObject *type, PyObject *args,
                             PyObject *keywords)
{
    PyObject *model, *networks;
    const char *bytes;
    Py_ssize_t length;
    float max_peak;

    if (!PyArg_ParseTuple(args, "O!y#fO", model_type, &model, &bytes, &length,
                          &max_peak, &networks))
        return NULL;

    mlw_bytes stated = {(const uint8_t *)bytes, (size_t)length};
    size_t size = mlw_packet_decoder_size(model_of(model), stated);
    Object *self = new_object(type, model, networks, size);

    if (!self)
        return NULL;

    mlw_engine engine = engine_of(self, 0);
    mlw_packet_decoder *decoder = NULL;
    int status =
        mlw_packet_decoder_setup(&decoder, model_of(model), stated, max_peak,
                                 &engine, self->memory, size);

    self->handle = decoder;
    mlw_parse_config(stated, &self->stream);
    return set_up(self, status);
}

static PyObject *play(Object *self, PyObject *args,
                      int (*call)(mlw_packet_decoder *, mlw_bytes, float *))
{
    const mlw_stream *stream = &self->stream;
    const char *bytes;
    Py_ssize_t size;
    PyObject *array;

    if (!PyArg_ParseTuple(args, "z#O", &bytes, &size, &array))
        return NULL;

    Borrowed borrowed = {.count = 0};
    float *audio = OUT(&borrowed, float, array,
                       (size_t)stream->packet_frames * stream->frame_samples *
                           stream->channels);
    mlw_bytes packet = {(const uint8_t *)bytes, (size_t)size};
    int outcome = MLW_ERROR_ARGUMENT;

    if (!borrowed.failed && enter(self)) {
        WITHOUT_GIL(outcome = call(self->handle, packet, audio));
        leave(self);
    }

    give_back(&borrowed);
    return outcome < 0 ? raise_status(outcome) : PyLong_FromLong(outcome);
}

static PyObject *decode(PyObject *object, PyObject *args)
{
    return play((Object *)object, args, mlw_packet_decode);
}

static PyObject *conceal(PyObject *object, PyObject *args)
{
    return play((Object *)object, args, mlw_packet_conceal);
}

static PyObject *is_idle(PyObject *object, PyObject *unused)
{
    return PyBool_FromLong(
        mlw_packet_decoder_is_idle(((Object *)object)->handle));
}

static PyMethodDef decoder_methods[] = {
    {"is_idle", is_idle, METH_NOARGS, NULL},
    {"decode", decode, METH_VARARGS, NULL},
    {"conceal", conceal, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

TYPE_SPEC(packet_decoder_spec, "PacketDecoder", new_decoder, decoder_methods);
