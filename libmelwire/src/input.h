/* A parser that pulls its bytes from the caller's source, through a buffer. */
#pragma once

#include "arena.h"
#include "parser.h"

typedef struct {
    Parser parser;
    mlw_source source;
    uint8_t *buffer, *tags;
} Input;

void mlw_input_lay_out(Input *input, Arena *arena);

/* As the parser's own. Payloads last until the next call, and tags for good. */
int mlw_input_header(Input *input);
int mlw_input_section(Input *input, Section *section);
