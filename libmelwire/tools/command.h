/* What both tools need of a command: its messages, its files and its model. */
#pragma once

#include <stdio.h>

#include "melwire.h"

enum {
    EXIT_USAGE = 2,
    EXIT_DAMAGED = 3, /* the output is there, but some of the input was not */
};

typedef struct {
    const char *name, *usage;
    const char *input_path, *output_path, *model_name;
    bool force;
} Command;

void say(const Command *command, const char *format, ...);

/* Say why, remove any unfinished output, and exit. */
_Noreturn void fail(const Command *command, const char *format, ...);
_Noreturn void fail_usage(const Command *command, const char *problem,
                          const char *argument);

/* Fail with the text of `status`, if it is an error. Return it otherwise. */
int check(const Command *command, const char *subject, int status);
void *allocate(const Command *command, size_t size);

/* If `**at` is the option `name`, give its value and pass over that. */
bool take_option(const Command *command, char ***at, const char *name,
                 const char **value);
double number_of(const Command *command, const char *text);

/* Take an argument that both tools have, or else fail. */
void take_common(Command *command, char ***at);

/* Load the model that was named, or else the bundled one for `stream`. */
mlw_model *load_model(const Command *command, const mlw_stream *stream);

/* "-" is a standard stream. Output appears whole or not at all, and replaces a
 * file only with `force`. */
FILE *open_input(const Command *command);
FILE *open_output(const Command *command, FILE *input);

/* Whether it is a new file, which nobody sees before it is finished. */
bool is_output_hidden(void);
void finish_output(const Command *command, FILE *output);
