/* The bundled models, which the assembler copies into the library. A model's
 * flat weights are its index, and then its pack's files as they are. The build
 * defines PACKS_FOLDER, or else there are no models. */
#include "flat.h"

#ifdef PACKS_FOLDER
#define TEXT_OF(x) #x
#define EXPANDED_TEXT_OF(x) TEXT_OF(x)
#define LABEL(symbol) EXPANDED_TEXT_OF(__USER_LABEL_PREFIX__) #symbol ":\n"

#if defined(__APPLE__)
#define CONSTANTS ".const_data\n"
#elif defined(_WIN32)
#define CONSTANTS ".section .rdata\n"
#else
#define CONSTANTS ".section .rodata\n"
#endif

#define INCLUDED(path) ".incbin \"" path "\"\n"
#define OF_PACK(name, file) INCLUDED(PACKS_FOLDER "/" name "/" file ".bin")

/* clang-format off */
#define EMBED(start, end, name) \
    extern const uint8_t start[] __attribute__((visibility("hidden"))); \
    extern const uint8_t end[] __attribute__((visibility("hidden"))); \
    __asm__(CONSTANTS LABEL(start) \
            INCLUDED(PACKS_FOLDER "/" name ".index") \
            OF_PACK(name, "weights") OF_PACK(name, "steps") \
            OF_PACK(name, "biases") OF_PACK(name, "tables") \
            OF_PACK(name, "encoder") OF_PACK(name, "decoder") \
            OF_PACK(name, "gaps") LABEL(end) ".text\n")
/* clang-format on */

EMBED(mlw_melwire_2, mlw_melwire_2_end, "melwire-2");
EMBED(mlw_melwire_1, mlw_melwire_1_end, "melwire-1");
#endif

/* The default comes first. */
static const struct {
    const char *name;
    const uint8_t *start, *end;
} bundled[] = {
#ifdef PACKS_FOLDER
    {"melwire-2", mlw_melwire_2, mlw_melwire_2_end},
    {"melwire-1", mlw_melwire_1, mlw_melwire_1_end},
#endif
    {NULL, NULL, NULL},
};

static mlw_bytes bytes_of(int at)
{
    return (mlw_bytes){bundled[at].start, (uintptr_t)bundled[at].end -
                                              (uintptr_t)bundled[at].start};
}

mlw_bytes mlw_bundled_model(const mlw_stream *stream)
{
    int at = 0;

    while (stream && bundled[at].name &&
           memcmp(bundled[at].start + FLAT_ID_AT, stream->model_id,
                  clamp(stream->model_id_bytes, 1, MLW_MODEL_ID_BYTES)))
        at++;
    return bytes_of(at);
}

mlw_bytes mlw_bundled_model_named(const char *name)
{
    int at = 0;

    while (name && bundled[at].name && strcmp(bundled[at].name, name))
        at++;
    return bytes_of(at);
}
