/* The module: its types, its functions, and the format's geometry. */
#include "binding.h"
#include "muxer.h"
#include "plc.h"

PyTypeObject *model_type;

#define CONSTANT(name)                                                         \
    {                                                                          \
#name, name                                                            \
    }
#define COLUMN(name)                                                           \
    {                                                                          \
#name, R_##name                                                        \
    }

static const struct {
    const char *name;
    int value;
} constants[] = {
    CONSTANT(FRAMES_PER_S),
    CONSTANT(BIN_HZ),
    CONSTANT(MAX_BINS),
    CONSTANT(SUBFRAMES),
    CONSTANT(SUBFRAME_BIN_HZ),
    CONSTANT(FINE),
    CONSTANT(STEP),
    CONSTANT(MIX),
    CONSTANT(TEMPORAL),
    CONSTANT(LATENTS),
    CONSTANT(RECORD),
    CONSTANT(CONTEXTS),
    CONSTANT(DEQUANTISER_CONTROLS),
    CONSTANT(LEVEL_ZERO),
    CONSTANT(MAX_LEVEL),
    CONSTANT(FLOOR_LOG2),
    CONSTANT(SIDE_SILENT_LEVELS),
    CONSTANT(QUALITY_PER_LEVEL),
    CONSTANT(QUALITY_KNOT),
    CONSTANT(MAX_QUALITY),
    CONSTANT(BANDWIDTH_CLASS_BINS),
    CONSTANT(MAX_PITCH),
    CONSTANT(MAX_GLIDE),
    CONSTANT(HARMONIC_BINS),
    CONSTANT(HARMONIC_BANDS),
    CONSTANT(TONE_BINS),
    CONSTANT(HEARD_FRAMES),
    CONSTANT(SYMBOLS),
    COLUMN(LEVEL),
    COLUMN(GAIN),
    COLUMN(ANGLE),
    COLUMN(BINS),
    COLUMN(IMPACTS),
    COLUMN(PEAK),
    COLUMN(CEILING),
    COLUMN(PITCH),
    CONSTANT(MAX_FIELDS_BYTES),
    CONSTANT(AFTER_THE_END),
    CONSTANT(TOO_LARGE),
    CONSTANT(IMPOSSIBLE_TAIL),
    CONSTANT(IMPOSSIBLE_GAP),
    CONSTANT(LATE_PRE_ROLL),
    CONSTANT(NO_SYNC_POINT),
    CONSTANT(FAR_FROM_SYNC_POINT),
    {"ERROR_TAGS", MLW_ERROR_TAGS},
    {"ERROR_LIMITS", MLW_ERROR_LIMITS},
    {"ERROR_FALSE_MARKERS", MLW_ERROR_FALSE_MARKERS},
    {"CLIPPED", MLW_CLIPPED},
    {"DAMAGED", MLW_DAMAGED},
    {"CODED_BAND_HZ", MLW_CODED_BAND_HZ},
    {"MAX_ORDINARY_RATE_HZ", MLW_MAX_ORDINARY_RATE_HZ},
};

static PyObject *bytes_of(const void *values, int count)
{
    return PyBytes_FromStringAndSize(values, 4 * count);
}

static PyObject *py_geometry(PyObject *module, PyObject *unused)
{
    Geometry geometry;
    float fade[FADE_FRAMES];

    mlw_geometry_init(&geometry);
    for (int frame = 0; frame < FADE_FRAMES; frame++)
        fade[frame] = mlw_plc_fade(frame);

    return Py_BuildValue("(NNNN)(NNNN)", bytes_of(geometry.fine.centres, FINE),
                         bytes_of(geometry.step.centres, STEP),
                         bytes_of(geometry.mix.centres, MIX),
                         bytes_of(geometry.temporal.centres, TEMPORAL),
                         bytes_of(geometry.fine.pool_gains, FINE),
                         bytes_of(geometry.temporal.pool_gains, TEMPORAL),
                         bytes_of(geometry.level_weights, FINE),
                         bytes_of(fade, FADE_FRAMES));
}

static PyMethodDef functions[] = {
    {"geometry", py_geometry, METH_NOARGS, NULL},
    {"take_settings", py_take_settings, METH_VARARGS, NULL},
    {"find_end", py_find_end, METH_VARARGS, NULL},
    {"pack_info", py_pack_info, METH_VARARGS, NULL},
    {"pack_end", py_pack_end, METH_VARARGS, NULL},
    {"overheads", py_overheads, METH_VARARGS, NULL},
    {"bitrates", py_bitrates, METH_VARARGS, NULL},
    {"packet_limits", py_packet_limits, METH_VARARGS, NULL},
    {"code_values", py_code_values, METH_VARARGS, NULL},
    {"band_depends_on_sound", py_band_depends_on_sound, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT,
                                        .m_name = "_kernel", .m_size = -1,
                                        .m_methods = functions};

static bool fill_module(PyObject *module)
{
    PyType_Spec *specs[] = {
        &model_spec,          &encoder_spec,        &decoder_spec,
        &packet_encoder_spec, &packet_decoder_spec, &coder_spec,
        &parser_spec,         &muxer_spec,          &ultrasound_meter_spec};

    for (int i = 0; i < COUNT_OF(specs); i++) {
        PyTypeObject *type = (PyTypeObject *)PyType_FromSpec(specs[i]);

        if (!type || PyModule_AddType(module, type) < 0)
            return false;
        if (specs[i] == &model_spec)
            model_type = type;
    }

    for (int i = 0; i < COUNT_OF(constants); i++)
        if (PyModule_AddIntConstant(module, constants[i].name,
                                    constants[i].value) < 0)
            return false;
    return true;
}

PyMODINIT_FUNC PyInit__kernel(void)
{
    PyObject *module = PyModule_Create(&definition);

    if (module && !fill_module(module))
        Py_CLEAR(module);
    return module;
}
