/* The library's meter of ultrasound. */
#include "binding.h"

static PyObject *new_meter(PyTypeObject *type, PyObject *args,
                           PyObject *keywords)
{
    int rate_hz, channels;

    if (!PyArg_ParseTuple(args, "ii", &rate_hz, &channels))
        return NULL;

    size_t size = mlw_ultrasound_meter_size(rate_hz, channels);
    Object *self = new_object(type, NULL, Py_None, size);

    if (!self)
        return NULL;

    mlw_ultrasound_meter *meter = NULL;
    int status = mlw_ultrasound_meter_setup(&meter, rate_hz, channels,
                                            self->memory, size);

    self->handle = meter;
    self->stream.channels = channels;
    return set_up(self, status);
}

static PyObject *push(PyObject *object, PyObject *array)
{
    Object *self = (Object *)object;
    Borrowed borrowed = {.count = 0};
    const float *audio = IN(&borrowed, float, array, 0);
    int status = MLW_ERROR_ARGUMENT;

    if (audio && enter(self)) {
        size_t samples = (size_t)borrowed.views[0].len / sizeof *audio /
                         (size_t)self->stream.channels;

        WITHOUT_GIL(
            status = mlw_ultrasound_meter_push(self->handle, audio, samples));
        leave(self);
    }
    give_back(&borrowed);
    return status ? raise_status(status) : Py_NewRef(Py_None);
}

static PyObject *finish(PyObject *object, PyObject *unused)
{
    Object *self = (Object *)object;

    if (!enter(self))
        return NULL;

    double share = mlw_ultrasound_meter_finish(self->handle);

    leave(self);
    return PyFloat_FromDouble(share);
}

PyObject *py_band_depends_on_sound(PyObject *module, PyObject *args)
{
    int rate_hz;

    if (!PyArg_ParseTuple(args, "i", &rate_hz))
        return NULL;
    return PyBool_FromLong(mlw_band_depends_on_sound(rate_hz));
}

static PyMethodDef methods[] = {
    {"push", push, METH_O, NULL},
    {"finish", finish, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

TYPE_SPEC(ultrasound_meter_spec, "UltrasoundMeter", new_meter, methods);
