/* What the parts of the Python binding share. _kernel.pyi describes it. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "common.h"

/* Every type of the module is one of the library's objects, and what that
 * points to. */
typedef struct {
    PyObject ob_base;
    void *memory, *handle;
    PyObject *model;
    PyObject *networks; /* a callable, or NULL for the built-in engine */
    mlw_stream stream;
    mlw_workspace workspace; /* its memory is lent for each call */
    size_t lent_size;
    bool is_busy;
} Object;

extern PyTypeObject *model_type;

/* Raise the Melwire error for a library's status, and return NULL. */
PyObject *raise_status(int status);

/* Return a new object with `size` bytes of memory. `model` may be NULL, and
 * `networks` may be None. */
Object *new_object(PyTypeObject *type, PyObject *model, PyObject *networks,
                   size_t size);
void free_object(PyObject *self);

/* Return the object, or else raise if `status` is an error. */
PyObject *set_up(Object *self, int status);

/* Converters for "O&": from a StreamInfo, and to the library's model. */
int as_stream(PyObject *info, mlw_stream *stream);
int as_valid_stream(PyObject *info, mlw_stream *stream);
const mlw_model *model_of(PyObject *model);

/* For "O&", from None or a number. A length that no packet can have stays
 * impossible. */
int as_tail(PyObject *value, int *tail_samples);

/* The reverse, and the fields of a Packet. */
PyObject *tail_of(uint64_t tail_samples);
PyObject *packet_of(const mlw_payload *payload);

/* Around a call into the library, which runs without the GIL. Entering lends a
 * workspace, and fails if another thread is in the same object. */
bool enter(Object *self);
void leave(Object *self);

#define WITHOUT_GIL(statement)                                                 \
    do {                                                                       \
        PyThreadState *thread = PyEval_SaveThread();                           \
        statement;                                                             \
        PyEval_RestoreThread(thread);                                          \
    } while (0)

/* The buffers that one call has borrowed. After a failure, no more are taken.
 */
typedef struct {
    Py_buffer views[4];
    int count;
    bool failed;
} Borrowed;

/* Return memory for at least `items`, or NULL for None or a failure. */
void *borrow(Borrowed *borrowed, PyObject *object, size_t items,
             size_t item_bytes, bool writable);

/* Return false if any could not be borrowed. */
bool give_back(Borrowed *borrowed);

#define IN(borrowed, type, object, items)                                      \
    ((const type *)borrow(borrowed, object, items, sizeof(type), false))
#define OUT(borrowed, type, object, items)                                     \
    ((type *)borrow(borrowed, object, items, sizeof(type), true))

mlw_engine engine_of(Object *self, int least_frames);

/* Append a new reference to a list, and return false if either failed. */
bool append_new(PyObject *list, PyObject *item);

#define TYPE_SPEC(spec, name, new_function, methods)                           \
    static PyType_Slot spec##_slots[] = {{Py_tp_new, new_function},            \
                                         {Py_tp_dealloc, free_object},         \
                                         {Py_tp_methods, methods},             \
                                         {0, NULL}};                           \
    PyType_Spec spec = {"melwire.codec.mdct._kernel." name, sizeof(Object), 0, \
                        Py_TPFLAGS_DEFAULT, spec##_slots}

extern PyType_Spec model_spec, encoder_spec, decoder_spec, coder_spec;
extern PyType_Spec packet_encoder_spec, packet_decoder_spec;
extern PyType_Spec parser_spec, muxer_spec;
extern PyType_Spec ultrasound_meter_spec;

PyObject *py_take_settings(PyObject *module, PyObject *args);
PyObject *py_find_end(PyObject *module, PyObject *args);
PyObject *py_pack_info(PyObject *module, PyObject *args);
PyObject *py_pack_end(PyObject *module, PyObject *args);
PyObject *py_overheads(PyObject *module, PyObject *args);
PyObject *py_bitrates(PyObject *module, PyObject *args);
PyObject *py_packet_limits(PyObject *module, PyObject *args);
PyObject *py_code_values(PyObject *module, PyObject *args);
PyObject *py_band_depends_on_sound(PyObject *module, PyObject *args);
