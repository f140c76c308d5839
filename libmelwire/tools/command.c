/* A tool's messages, arguments, model and files. */
#include "command.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MAX_MODEL_BYTES = 1 << 28
};

/* Output is written under this name, until it is whole. */
static char *volatile unfinished_path;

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
    if (!is_bundled)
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

static FILE *open_unfinished(const Command *command)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGXFSZ};
    static const char name[] = ".mlw-part-XXXXXX";
    const char *slash = strrchr(command->output_path, '/');
    size_t folder_length =
        slash ? (size_t)(slash + 1 - command->output_path) : 0;
    char *path = allocate(command, folder_length + sizeof name);
    mode_t mask = umask(0);

    umask(mask);
    memcpy(path, command->output_path, folder_length);
    memcpy(path + folder_length, name, sizeof name);

    int descriptor = mkstemp(path);

    if (descriptor < 0)
        return NULL;

    unfinished_path = path;
    for (size_t i = 0; i < sizeof signals / sizeof *signals; i++)
        if (signal(signals[i], on_signal) == SIG_IGN)
            signal(signals[i], SIG_IGN);

    fchmod(descriptor, 0666 & ~mask);
    return fdopen(descriptor, "wb");
}

FILE *open_output(const Command *command, FILE *input)
{
    const char *path = command->output_path;
    struct stat found, source;

    if (!strcmp(path, "-")) {
        if (isatty(STDOUT_FILENO))
            fail(command, "this output is not for a terminal; name a file, or "
                          "use a pipe");
        return stdout;
    }

    bool exists = !stat(path, &found);
    bool is_file = exists && S_ISREG(found.st_mode);

    if (is_file && !fstat(fileno(input), &source) &&
        source.st_dev == found.st_dev && source.st_ino == found.st_ino)
        fail(command, "%s is the input; name another file", path);
    if (is_file && !command->force)
        fail(command, "%s exists; name another file, or give --force", path);

    /* A pipe or a device is written as it is. */
    FILE *file =
        exists && !is_file ? fopen(path, "wb") : open_unfinished(command);

    if (!file)
        fail(command, "%s: %s", path, strerror(errno));
    return file;
}

void finish_output(const Command *command, FILE *output)
{
    bool failed = fflush(output) || ferror(output) ||
                  (unfinished_path && fsync(fileno(output)));

    if (failed || fclose(output) ||
        (unfinished_path && rename(unfinished_path, command->output_path)))
        fail(command, "%s: %s", command->output_path, strerror(errno));
    unfinished_path = NULL;
}
