/* The lives of the binding's objects, and what their calls borrow. */
#include "binding.h"
#include "stream.h"

enum {
    MAX_SPARE_WORKSPACES = 16
};

/* Streams take turns in the last one that was used, which is in the cache. The
 * GIL guards them. */
static mlw_workspace spares[MAX_SPARE_WORKSPACES];
static int spare_count;

static const char *error_name(int status)
{
    switch (status) {
    case MLW_ERROR_MODEL_DATA:
    case MLW_ERROR_ENGINE:
        return "ModelError";
    case MLW_ERROR_WRONG_MODEL:
    case MLW_ERROR_PAYLOAD:
    case MLW_ERROR_CONFIG:
        return "BitstreamError";
    default:
        return "InputError";
    }
}

PyObject *raise_status(int status)
{
    /* An engine's own exception says more. */
    PyObject *errors =
        PyErr_Occurred() ? NULL : PyImport_ImportModule("melwire.codec.errors");
    PyObject *type =
        errors ? PyObject_GetAttrString(errors, error_name(status)) : NULL;

    if (type)
        PyErr_SetString(type, mlw_status_text(status));
    Py_XDECREF(type);
    Py_XDECREF(errors);
    return NULL;
}

Object *new_object(PyTypeObject *type, PyObject *model, PyObject *networks,
                   size_t size)
{
    Object *self = (Object *)PyType_GenericAlloc(type, 0);

    if (!self)
        return NULL;

    self->model = Py_XNewRef(model);
    self->networks = networks == Py_None ? NULL : Py_NewRef(networks);
    self->memory = malloc(size + 1);
    if (!self->memory) {
        Py_DECREF((PyObject *)self);
        return (Object *)PyErr_NoMemory();
    }
    return self;
}

void free_object(PyObject *object)
{
    Object *self = (Object *)object;
    PyTypeObject *type = Py_TYPE(object);

    free(self->memory);
    Py_XDECREF(self->model);
    Py_XDECREF(self->networks);
    PyObject_Free(self);
    Py_DECREF((PyObject *)type);
}

PyObject *set_up(Object *self, int status)
{
    if (status >= 0)
        return (PyObject *)self;

    Py_DECREF((PyObject *)self);
    return raise_status(status);
}

static int int_of(PyObject *object, const char *name)
{
    PyObject *value =
        PyErr_Occurred() ? NULL : PyObject_GetAttrString(object, name);
    long number = value ? PyLong_AsLong(value) : -1;

    Py_XDECREF(value);
    return number > 0 && number < INT32_MAX ? (int)number : 0;
}

int as_stream(PyObject *info, mlw_stream *stream)
{
    PyObject *id = PyObject_GetAttrString(info, "model_id");
    Py_ssize_t size = id ? PyBytes_Size(id) : -1;

    *stream = (mlw_stream){
        .sample_rate_hz = int_of(info, "sample_rate"),
        .channels = int_of(info, "channels"),
        .frame_samples = int_of(info, "frame_samples"),
        .packet_frames = int_of(info, "packet_frames"),
        .independent = int_of(info, "independent"),
    };
    if (size > 0 && size <= MLW_MODEL_ID_BYTES) {
        memcpy(stream->model_id, PyBytes_AsString(id), (size_t)size);
        stream->model_id_bytes = (int)size;
    }
    Py_XDECREF(id);
    return !PyErr_Occurred();
}

int as_valid_stream(PyObject *info, mlw_stream *stream)
{
    int status =
        as_stream(info, stream) ? mlw_check_stream(stream) : MLW_ERROR_ARGUMENT;

    return !status || raise_status(status);
}

int as_tail(PyObject *value, int *tail_samples)
{
    int overflows = 0;
    long samples =
        value == Py_None ? 0 : PyLong_AsLongAndOverflow(value, &overflows);

    *tail_samples = value == Py_None || (samples > 0 && samples < INT32_MAX)
                        ? (int)samples
                        : -1;
    return !PyErr_Occurred();
}

PyObject *tail_of(uint64_t tail_samples)
{
    return tail_samples ? PyLong_FromUnsignedLongLong(tail_samples)
                        : Py_NewRef(Py_None);
}

PyObject *packet_of(const mlw_payload *payload)
{
    return Py_BuildValue("Ky#NN", (unsigned long long)payload->index,
                         payload->bytes.data, (Py_ssize_t)payload->bytes.size,
                         PyBool_FromLong(payload->sync),
                         tail_of((unsigned)payload->tail_samples));
}

const mlw_model *model_of(PyObject *model)
{
    return ((Object *)model)->handle;
}

bool enter(Object *self)
{
    mlw_workspace lent = {NULL, 0};

    if (self->is_busy) {
        PyErr_SetString(
            PyExc_RuntimeError,
            "two threads are in one stream at once; give each its own");
        return false;
    }

    if (self->workspace.size && spare_count)
        lent = spares[--spare_count];
    if (lent.size < self->workspace.size) {
        free(lent.memory);
        lent =
            (mlw_workspace){malloc(self->workspace.size), self->workspace.size};
        if (!lent.memory)
            return PyErr_NoMemory();
    }

    self->workspace.memory = lent.memory;
    self->lent_size = lent.size;
    self->is_busy = true;
    return true;
}

void leave(Object *self)
{
    if (self->workspace.memory && spare_count < MAX_SPARE_WORKSPACES)
        spares[spare_count++] =
            (mlw_workspace){self->workspace.memory, self->lent_size};
    else
        free(self->workspace.memory);
    self->is_busy = false;
}

void *borrow(Borrowed *borrowed, PyObject *object, size_t items,
             size_t item_bytes, bool writable)
{
    Py_buffer *view = &borrowed->views[borrowed->count];

    if (borrowed->failed || object == Py_None)
        return NULL;

    borrowed->failed =
        !object ||
        PyObject_GetBuffer(object, view,
                           writable ? PyBUF_WRITABLE : PyBUF_SIMPLE) < 0;
    if (borrowed->failed)
        return NULL;

    borrowed->count++;
    borrowed->failed = (size_t)view->len / item_bytes < items ||
                       (uintptr_t)view->buf % item_bytes;
    if (borrowed->failed)
        return PyErr_Format(
            PyExc_ValueError,
            "a buffer has %zd bytes where %zu aligned ones are needed",
            view->len, items * item_bytes);
    return view->buf;
}

bool give_back(Borrowed *borrowed)
{
    while (borrowed->count)
        PyBuffer_Release(&borrowed->views[--borrowed->count]);
    return !borrowed->failed;
}

bool append_new(PyObject *list, PyObject *item)
{
    bool appended = item && PyList_Append(list, item) == 0;

    Py_XDECREF(item);
    return appended;
}
