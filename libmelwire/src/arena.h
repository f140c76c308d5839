/* Arrays cut from the caller's memory.
 *
 * Each object has one function that lays out its arrays. Run on an arena with
 * no memory, that function only measures, so a size and its use cannot
 * disagree. Under AddressSanitizer, a poisoned gap lies around every array. */
#pragma once

#include "common.h"

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define GUARDED_ARRAYS
#endif
#elif defined(__SANITIZE_ADDRESS__)
#define GUARDED_ARRAYS
#endif

#ifdef GUARDED_ARRAYS
#include <sanitizer/asan_interface.h>
enum {
    GUARD_BYTES = 4 * CACHE_LINE
};
#else
#define ASAN_POISON_MEMORY_REGION(address, size)
#define ASAN_UNPOISON_MEMORY_REGION(address, size)
enum {
    GUARD_BYTES = 0
};
#endif

typedef struct {
    char *base; /* NULL while measuring */
    size_t used;
} Arena;

INLINE Arena arena_in(void *memory)
{
    return (Arena){(char *)memory + (0 - (uintptr_t)memory) % CACHE_LINE, 0};
}

/* What the caller must supply, at any alignment. */
INLINE size_t arena_size(const Arena *arena)
{
    return arena->used + CACHE_LINE;
}

/* Return room for `bytes`, with `lead_bytes` more before it. */
INLINE void *arena_take(Arena *arena, size_t lead_bytes, size_t bytes)
{
    size_t first = arena->used;
    size_t start = first + GUARD_BYTES + ROUNDED_UP(lead_bytes, CACHE_LINE);

    arena->used = start + ROUNDED_UP(bytes, CACHE_LINE) + GUARD_BYTES;
    if (!arena->base)
        return NULL;

    ASAN_POISON_MEMORY_REGION(arena->base + first, arena->used - first);
    ASAN_UNPOISON_MEMORY_REGION(arena->base + start - lead_bytes,
                                lead_bytes + bytes);
    return arena->base + start;
}

#define TAKE(arena, type, count)                                               \
    ((type *)arena_take(arena, 0, (size_t)(count) * sizeof(type)))
