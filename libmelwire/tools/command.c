/* A tool's messages, arguments, model and files. */
#define _GNU_SOURCE /* for O_TMPFILE, where there is one */
#define _DARWIN_C_SOURCE

#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_MODEL_BYTES = 1 << 28,
    LINK_BYTES = 32,
};

/* Until it is whole, output has no name, so that even a kill leaves nothing. It
 * is then found by this link. Without such files, it has a hidden name. */
static char nameless_link[LINK_BYTES];
static char *volatile unfinished_path;
static const char *final_path; /* after any symbolic links */

static void remove_unfinished(void)
{
    if (unfinished_path)
        unlink(unfinished_path);
}

static void on_signal(int number)
{
    remove_unfinished();
    signal(number, SIG_DFL);
    raise(number);
}

static void say_list(const Command *command, const char *format, va_list values)
{
    fprintf(stderr, "%s: ", command->name);
    vfprintf(stderr, format, values);
    fputc('\n', stderr);
}

void say(const Command *command, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    say_list(command, format, values);
    va_end(values);
}

void fail(const Command *command, const char *format, ...)
{
    va_list values;

    va_start(values, format);
    say_list(command, format, values);
    va_end(values);

    remove_unfinished();
    exit(EXIT_FAILURE);
}

void fail_usage(const Command *command, const char *problem,
                const char *argument)
{
    say(command, "%s%s", problem, argument);
    fputs(command->usage, stderr);
    exit(EXIT_USAGE);
}

int check(const Command *command, const char *subject, int status)
{
    if (status == MLW_ERROR_IO && errno)
        fail(command, "%s: %s", subject, strerror(errno));
    if (status < 0)
        fail(command, "%s: %s", subject, mlw_status_text(status));
    return status;
}

void *allocate(const Command *command, size_t size)
{
    void *memory = malloc(size + 1);

    if (!memory)
        fail(command, "there is not enough memory for %zu bytes", size);
    return memory;
}

bool take_option(const Command *command, char ***at, const char *name,
                 const char **value)
{
    const char *argument = **at;
    size_t length = strlen(name);

    if (strncmp(argument, name, length) ||
        (argument[length] && argument[length] != '='))
        return false;

    *value = argument[length] ? argument + length + 1 : *++*at;
    if (!*value)
        fail_usage(command, "a value must follow ", name);
    return true;
}

double number_of(const Command *command, const char *text)
{
    char *end;
    double number = strtod(text, &end);

    if (end == text || *end || !isfinite(number) || number < 0)
        fail_usage(command, "a number of 0 or more is needed, and not ", text);
    return number;
}

void take_common(Command *command, char ***at)
{
    const char *argument = **at;

    if (!strcmp(argument, "--help") || !strcmp(argument, "-h")) {
        fputs(command->usage, stdout);
        exit(EXIT_SUCCESS);
    } else if (!strcmp(argument, "--version")) {
        printf("%s %s\n", command->name, MLW_VERSION);
        exit(EXIT_SUCCESS);
    } else if (!strcmp(argument, "--force")) {
        command->force = true;
    } else if (take_option(command, at, "--model", &command->model_name)) {
        return;
    } else if (argument[0] == '-' && argument[1]) {
        fail_usage(command, "there is no option ", argument);
    } else if (command->output_path) {
        fail_usage(command, "there is one argument too many: ", argument);
    } else {
        *(command->input_path ? &command->output_path : &command->input_path) =
            argument;
    }
}

static mlw_bytes read_model_file(const Command *command)
{
    const char *path = command->model_name;
    FILE *file = fopen(path, "rb");
    struct stat status;

    if (!file || fstat(fileno(file), &status) || !S_ISREG(status.st_mode) ||
        status.st_size > MAX_MODEL_BYTES)
        fail(command,
             "there is no model %s; give a bundled one's name, or a file from "
             "`melwire models export`",
             path);

    uint8_t *data = allocate(command, (size_t)status.st_size);
    size_t size = fread(data, 1, (size_t)status.st_size, file);

    fclose(file);
    return (mlw_bytes){data, size};
}

/* Once unpacked, bundled weights need not stay in memory. They are part of the
 * program's file, so the system would read them again if they were used. */
static void page_out(mlw_bytes constants)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t first = ((uintptr_t)constants.data + page - 1) / page * page;
    uintptr_t end = ((uintptr_t)constants.data + constants.size) / page * page;

    madvise((void *)first, end - first, MADV_DONTNEED);
}

mlw_model *load_model(const Command *command, const mlw_stream *stream)
{
    const char *name = command->model_name;
    mlw_bytes flat =
        name ? mlw_bundled_model_named(name) : mlw_bundled_model(stream);
    bool is_bundled = flat.data;

    if (!is_bundled && !name)
        fail(command,
             "%s needs a model that is not bundled; write its pack with "
             "`melwire models export`, and give that as --model",
             command->input_path);
    if (!is_bundled)
        flat = read_model_file(command);

    size_t size = mlw_model_size(flat);
    mlw_model *model;

    check(command, name ? name : "the model",
          mlw_model_setup(&model, flat, allocate(command, size), size));
    if (is_bundled)
        page_out(flat);
    else
        free((void *)flat.data);
    return model;
}

FILE *open_input(const Command *command)
{
    if (!command->output_path)
        fail_usage(command, "an input and an output are needed", "");

    FILE *file = strcmp(command->input_path, "-")
                     ? fopen(command->input_path, "rb")
                     : stdin;

    if (!file)
        fail(command, "%s: %s", command->input_path, strerror(errno));
    return file;
}

static char *path_beside_output(const Command *command, const char *name)
{
    const char *slash = strrchr(final_path, '/');
    size_t folder_length = slash ? (size_t)(slash + 1 - final_path) : 0;
    char *path = allocate(command, folder_length + strlen(name));

    memcpy(path, final_path, folder_length);
    strcpy(path + folder_length, name);
    return path;
}

static FILE *open_nameless(const Command *command)
{
    int descriptor = -1;
    char *folder = path_beside_output(command, ".");

#ifdef O_TMPFILE
    if (!access("/proc/self/fd", F_OK))
        descriptor = open(folder, O_TMPFILE | O_WRONLY, 0666);
#endif
    free(folder);
    if (descriptor < 0)
        return NULL;

    snprintf(nameless_link, LINK_BYTES, "/proc/self/fd/%d", descriptor);
    return fdopen(descriptor, "wb");
}

static FILE *open_unfinished(const Command *command)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
    char *path = path_beside_output(command, ".mlw-part-XXXXXX");
    mode_t mask = umask(0);
    int descriptor = mkstemp(path);

    umask(mask);
    if (descriptor < 0)
        return NULL;

    unfinished_path = path;
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (signal(signals[i], on_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);

    fchmod(descriptor, 0666 & ~mask);
    return fdopen(descriptor, "wb");
}

static bool is_open_as(const struct stat *found, FILE *file)
{
    struct stat other;

    return !fstat(fileno(file), &other) && other.st_dev == found->st_dev &&
           other.st_ino == found->st_ino;
}

static void refuse_to_replace(const Command *command)
{
    fail(command, "%s exists; name another file, or give --force",
         command->output_path);
}

FILE *open_output(const Command *command, FILE *input)
{
    const char *path = command->output_path;
    struct stat found;
    bool is_dash = !strcmp(path, "-");
    bool exists = is_dash ? !fstat(STDOUT_FILENO, &found) : !stat(path, &found);
    bool is_file = exists && S_ISREG(found.st_mode);

    if (is_file && is_open_as(&found, input))
        fail(command, "%s is the input; name another file", path);

    if (is_dash || (exists && is_open_as(&found, stdout))) {
        if (isatty(STDOUT_FILENO))
            fail(command, "this output is not for a terminal; name a file, or "
                          "use a pipe");
        return stdout;
    }
    if (is_file && !command->force)
        refuse_to_replace(command);

    FILE *file = NULL;

    if (exists && !is_file) /* a pipe or a device is written as it is */
        file = fopen(path, "wb");
    else if ((final_path = exists ? realpath(path, NULL) : path) &&
             !(file = open_nameless(command)))
        file = open_unfinished(command);

    if (!file)
        fail(command, "%s: %s", path, strerror(errno));
    return file;
}

bool is_output_hidden(void)
{
    return final_path;
}

/* A link cannot replace a file, so it goes to a spare name first. */
static bool link_nameless(const Command *command)
{
    char name[LINK_BYTES];

    for (int i = 0;; i++) {
        snprintf(name, sizeof name, ".mlw-part-%d", i);

        char *path = path_beside_output(command, name);

        if (!linkat(AT_FDCWD, nameless_link, AT_FDCWD, path, AT_SYMLINK_FOLLOW))
            return (unfinished_path = path);
        if (errno != EEXIST)
            return false;
        free(path);
    }
}

void finish_output(const Command *command, FILE *output)
{
    bool failed = fflush(output) || ferror(output) ||
                  (final_path && fsync(fileno(output)));

    /* Another program may have made it meanwhile. */
    if (!failed && final_path && !command->force && !access(final_path, F_OK))
        refuse_to_replace(command);

    if (failed || (*nameless_link && !link_nameless(command)) ||
        fclose(output) || (final_path && rename(unfinished_path, final_path)))
        fail(command, "%s: %s", command->output_path, strerror(errno));
    unfinished_path = NULL;
}
