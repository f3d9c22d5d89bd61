/* Checked access to the fields of a JSON object. The first fault is kept with its place, such as
 * kernels[3].shapes[0].calls, and the faulty field reads as zero, so callers check once at the end.
 * A field that is null counts as missing. */
#pragma once

#include "report/error.h"

#include <json-c/json_object.h>

#define KT_NO_INDEX SIZE_MAX

/* A value and the way to it. */
struct kt_place {
    json_object *value;
    struct kt_error *error;
    const struct kt_place *parent;
    const char *key; /* NULL for an element. */
    size_t index;    /* KT_NO_INDEX unless it is an element. */
};

struct kt_place kt_field(const struct kt_place *object, const char *key);
struct kt_place kt_element(const struct kt_place *array, size_t index);
struct kt_place kt_required(struct kt_place place);

void kt_fault(struct kt_place place, const char *format, ...) KT_PRINTF(2, 3);

/* Each gives zero, false or NULL for a missing value. */
bool kt_is_object(struct kt_place place);
size_t kt_as_length(struct kt_place place);
bool kt_as_bool(struct kt_place place);
double kt_as_number(struct kt_place place, double least, double most);
double kt_as_ns(struct kt_place place);
/* A sum of times, which can pass 64 bits. */
double kt_as_total_ns(struct kt_place place);
/* A variance or an amount of work, which can pass any count. */
double kt_as_amount(struct kt_place place);
uint64_t kt_as_count(struct kt_place place);
uint32_t kt_as_u32(struct kt_place place);
/* A copy of the string, which the caller frees. */
char *kt_as_text(struct kt_place place);
/* In any letter case. A missing value is any word, so the first that is tried is the default. */
bool kt_is_choice(struct kt_place place, const char *word);

/* Passes the pointer on, and keeps a fault when it is NULL. */
static inline void *kt_allocated(const struct kt_place *place, void *pointer)
{
    if (!pointer)
        kt_fail(place->error, "out of memory");
    return pointer;
}
