/* The library's parser of .mlw files and its seek index. They need no model. */
#include "binding.h"
#include "seek_index.h"

typedef struct {
    Parser parser;
    SeekIndex index;
    SeekPoint points[];
} Parsing;

static Parsing *parsing_of(PyObject *object)
{
    return ((Object *)object)->memory;
}

static PyObject *new_parser(PyTypeObject *type, PyObject *args,
                            PyObject *keywords)
{
    int is_live;
    int points;

    if (!PyArg_ParseTuple(args, "pi", &is_live, &points))
        return NULL;
    if (points < 0 || points == 1 || points > INT32_MAX / 32)
        return raise_status(MLW_ERROR_ARGUMENT);

    Object *self = new_object(type, NULL, Py_None,
                              sizeof(Parsing) + points * sizeof(SeekPoint));

    if (self) {
        Parsing *parsing = self->memory;

        parsing->parser = (Parser){.is_live = is_live};
        parsing->index = (SeekIndex){parsing->points, .capacity = points};
    }
    return (PyObject *)self;
}

/* The fields of a StreamInfo. A damaged header's numbers may not fit an int. */
static PyObject *fields_of(const mlw_stream *stream, uint64_t rate_hz,
                           bool states_hop, uint64_t hop)
{
    return Py_BuildValue("Kiiy#NN", (unsigned long long)rate_hz,
                         stream->channels, stream->packet_frames,
                         stream->model_id, (Py_ssize_t)stream->model_id_bytes,
                         PyBool_FromLong(stream->independent),
                         states_hop ? PyLong_FromUnsignedLongLong(hop)
                                    : Py_NewRef(Py_None));
}

static PyObject *header_of(const HeaderPart *part)
{
    const mlw_header *header = &part->header;
    const mlw_stream *stream = &header->stream;

    return Py_BuildValue(
        "Ny#(KNK)KK",
        fields_of(stream, (unsigned)stream->sample_rate_hz,
                  has_short_frames(stream), (unsigned)stream->frame_samples),
        header->tags.data ? (const char *)header->tags.data : "",
        (Py_ssize_t)header->tags.size, (unsigned long long)part->skip_samples,
        part->kept_samples == TO_THE_END
            ? Py_NewRef(Py_None)
            : PyLong_FromUnsignedLongLong(part->kept_samples),
        (unsigned long long)part->first_index,
        (unsigned long long)header->attachments_size,
        (unsigned long long)header->attachments_offset);
}

static int parse_header(Parsing *parsing, PyObject *found)
{
    Parser *parser = &parsing->parser;
    int status = parser->has_stream ? MLW_ERROR_WAIT : mlw_parse_header(parser);

    if (status != MLW_ERROR_WAIT)
        append_new(found, header_of(&parser->header));
    return status;
}

static PyObject *packets_of(const BodyPart *interval, int from, int to)
{
    PyObject *packets = PyList_New(0);

    for (int at = from; packets && at < to; at++) {
        mlw_payload payload = payload_in(interval, at);

        if (!append_new(packets, packet_of(&payload)))
            Py_CLEAR(packets);
    }
    return packets;
}

static bool add_damage(PyObject *found, mlw_damage damage, uint64_t lost_from,
                       uint64_t lost_to, int tail_samples)
{
    return !damage.reason ||
           append_new(found, Py_BuildValue("NKKsKKN", PyBool_FromLong(true),
                                           (unsigned long long)damage.offset,
                                           (unsigned long long)damage.size,
                                           damage.reason,
                                           (unsigned long long)lost_from,
                                           (unsigned long long)lost_to,
                                           tail_of(tail_samples)));
}

static bool add_interval(PyObject *found, const Section *section)
{
    const BodyPart *part = &section->interval;

    return !part->count ||
           append_new(found,
                      Py_BuildValue(
                          "NNNKKNN", PyBool_FromLong(false),
                          packets_of(part, section->taken_count, part->count),
                          PyBool_FromLong(part->pre_roll),
                          (unsigned long long)section->offset,
                          (unsigned long long)section->size,
                          PyBool_FromLong(section->verified),
                          packets_of(part, section->given_count,
                                     section->taken_count)));
}

static int parse_body(Parsing *parsing, PyObject *found)
{
    Parser *parser = &parsing->parser;
    Section section = {.is_final = false};
    int status = parser->has_stream ? MLW_OK : MLW_ERROR_WAIT;

    while (!status && !section.is_final &&
           !(status = mlw_parse_section(parser, &section))) {
        if (parsing->index.capacity)
            mlw_index_section(&parsing->index, &parser->header.header.stream,
                              &section);
        else if (!add_damage(found, section.damage, section.lost_from,
                             section.lost_to, section.lost_tail_samples) ||
                 !add_interval(found, &section) ||
                 !add_damage(found, section.ending, 0, 0, 0))
            return MLW_ERROR_MEMORY;
    }
    return status;
}

static PyObject *parse_with(int (*parse)(Parsing *, PyObject *),
                            PyObject *object, PyObject *args)
{
    Parser *parser = &parsing_of(object)->parser;
    Py_buffer view;
    int has_all;

    if (!PyArg_ParseTuple(args, "y*p", &view, &has_all))
        return NULL;

    PyObject *found = PyList_New(0), *result = NULL;

    if (found && enter((Object *)object)) {
        parser->held = (mlw_bytes){view.buf, (size_t)view.len};
        parser->has_all = has_all;

        int status = parse(parsing_of(object), found);

        if (!PyErr_Occurred())
            result =
                Py_BuildValue("inO", status == MLW_ERROR_WAIT ? 0 : status,
                              view.len - (Py_ssize_t)parser->held.size, found);
        parser->held = (mlw_bytes){NULL, 0};
        leave((Object *)object);
    }
    Py_XDECREF(found);
    PyBuffer_Release(&view);
    return result;
}

static PyObject *header(PyObject *object, PyObject *args)
{
    return parse_with(parse_header, object, args);
}

static PyObject *body(PyObject *object, PyObject *args)
{
    return parse_with(parse_body, object, args);
}

static PyObject *resume(PyObject *object, PyObject *args)
{
    Parser *parser = &parsing_of(object)->parser;
    unsigned long long offset, index;
    mlw_stream stream;

    if (!PyArg_ParseTuple(args, "O&KK", as_valid_stream, &stream, &offset,
                          &index))
        return NULL;

    parser->header.header.stream = stream;
    parser->passed_header = parser->has_stream = true;
    mlw_parser_resume(parser, state_at_interval(offset, index));
    Py_RETURN_NONE;
}

static PyObject *skip_unread(PyObject *object, PyObject *unused)
{
    return PyLong_FromUnsignedLongLong(
        mlw_parser_skip_unread(&parsing_of(object)->parser));
}

static PyObject *heard(PyObject *object, PyObject *unused)
{
    const SeekIndex *index = &parsing_of(object)->index;

    return Py_BuildValue("KN", (unsigned long long)index->first_index,
                         index->knows_start
                             ? PyLong_FromUnsignedLongLong(index->end_sample)
                             : Py_NewRef(Py_None));
}

static PyObject *point_before(PyObject *object, PyObject *number)
{
    const Parsing *parsing = parsing_of(object);
    uint64_t packet = PyLong_AsUnsignedLongLong(number);

    if (PyErr_Occurred())
        return NULL;

    const SeekPoint *point =
        parsing->index.count
            ? mlw_point_before(&parsing->parser.header.header.stream,
                               parsing->points, parsing->index.count, packet)
            : NULL;

    if (!point || point == parsing->points)
        Py_RETURN_NONE;
    return Py_BuildValue("KK", (unsigned long long)point->offset,
                         (unsigned long long)point->index);
}

static PyMethodDef parser_methods[] = {
    {"header", header, METH_VARARGS, NULL},
    {"body", body, METH_VARARGS, NULL},
    {"resume", resume, METH_VARARGS, NULL},
    {"skip_unread", skip_unread, METH_NOARGS, NULL},
    {"heard", heard, METH_NOARGS, NULL},
    {"point_before", point_before, METH_O, NULL},
    {NULL, NULL, 0, NULL},
};

TYPE_SPEC(parser_spec, "Parser", new_parser, parser_methods);

PyObject *py_take_settings(PyObject *module, PyObject *args)
{
    const char *bytes;
    Py_ssize_t size;
    mlw_stream stream;
    int flags;

    if (!PyArg_ParseTuple(args, "y#", &bytes, &size))
        return NULL;

    Cursor cursor = cursor_in((const uint8_t *)bytes, (size_t)size);
    Cursor stated = cursor;

    mlw_take_settings(&cursor, MLW_MODEL_ID_BYTES, &stream, &flags);
    if (cursor.has_long_number)
        Py_RETURN_NONE;

    /* Its numbers are read again whole, so that a refusal can quote them. */
    const uint8_t *shape = mlw_take(&stated, 2);
    int code = shape ? *shape >> CODE_SHIFT : 0;
    bool states_hop = code == SHORT_FRAMES_CODE;
    uint64_t rate_hz = !code || states_hop ? mlw_take_varint(&stated)
                                           : (unsigned)stream.sample_rate_hz;

    /* In a header, that flag's bit counts channels. */
    stream.channels += flags & SEGMENT_FLAG;
    return Py_BuildValue(
        "Nn", fields_of(&stream, rate_hz, states_hop, mlw_take_varint(&stated)),
        cursor.state ? size + 1 : (Py_ssize_t)cursor.at);
}

PyObject *py_find_end(PyObject *module, PyObject *args)
{
    const char *bytes;
    Py_ssize_t size;
    BodyPart part;

    if (!PyArg_ParseTuple(args, "y#", &bytes, &size))
        return NULL;

    for (Py_ssize_t at = size - 1; at >= 0; at--) {
        Cursor cursor =
            cursor_in((const uint8_t *)bytes + at, (size_t)(size - at));

        mlw_take_body_part(&cursor, NULL, &part);
        if (!cursor.state && part.is_end && cursor.at == cursor.size)
            return Py_BuildValue("KN", (unsigned long long)part.index,
                                 tail_of(part.tail_samples));
    }
    Py_RETURN_NONE;
}
