#include "report/json/fields.h"

#include "report/json/format.h"
#include "report/units.h"

#include <math.h>
#include <string.h>

struct kt_place kt_field(const struct kt_place *object, const char *key)
{
    return (struct kt_place){json_object_object_get(object->value, key), object->error, object, key,
                             KT_NO_INDEX};
}

struct kt_place kt_element(const struct kt_place *array, size_t index)
{
    return (struct kt_place){json_object_array_get_idx(array->value, index), array->error, array,
                             NULL, index};
}

static struct kt_figure path_of(const struct kt_place *place)
{
    struct kt_figure path = place->parent ? path_of(place->parent) : (struct kt_figure){0};
    if (place->key)
        path = kt_figure("%s%s%s", path.text, place->parent ? "." : "", place->key);
    if (place->index != KT_NO_INDEX)
        path = kt_figure("%s[%zu]", path.text, place->index);
    return path;
}

void kt_fault(struct kt_place place, const char *format, ...)
{
    char cause[sizeof place.error->message];
    va_list arguments;
    if (place.error->message[0])
        return;

    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    kt_fail(place.error, "%s: %s", path_of(&place).text, cause);
}

struct kt_place kt_required(struct kt_place place)
{
    if (!place.value)
        kt_fault(place, "missing");
    return place;
}

static bool has_type(struct kt_place place, json_type type, const char *expected)
{
    bool matches = json_object_is_type(place.value, type);
    if (place.value && !matches)
        kt_fault(place, "expected %s", expected);
    return matches;
}

bool kt_is_object(struct kt_place place)
{
    return has_type(place, json_type_object, "an object");
}

size_t kt_as_length(struct kt_place place)
{
    return has_type(place, json_type_array, "an array") ? json_object_array_length(place.value) : 0;
}

bool kt_as_bool(struct kt_place place)
{
    return has_type(place, json_type_boolean, "true or false") &&
           json_object_get_boolean(place.value);
}

double kt_as_number(struct kt_place place, double least, double most)
{
    if (!json_object_is_type(place.value, json_type_int) &&
        !has_type(place, json_type_double, "a number"))
        return 0;
    double number = json_object_get_double(place.value);
    if (number >= least && number <= most)
        return number;
    kt_fault(place, "%.10g is not between %.10g and %.10g", number, least, most);
    return 0;
}

double kt_as_ns(struct kt_place place)
{
    return kt_as_number(place, 0, KT_MAX_REPORT_COUNT);
}

double kt_as_total_ns(struct kt_place place)
{
    return kt_as_number(place, 0, KT_MAX_REPORT_TOTAL_NS);
}

double kt_as_amount(struct kt_place place)
{
    return kt_as_number(place, 0, KT_MAX_REPORT_AMOUNT);
}

/* jq and JavaScript may rewrite a whole number as 1e+17 or 5.0. */
static uint64_t as_whole(struct kt_place place, double most)
{
    double number = kt_as_number(place, 0, most);
    if (number > 0x1p52 && json_object_is_type(place.value, json_type_int))
        return json_object_get_uint64(place.value);
    if (number != floor(number))
        kt_fault(place, "%.10g is not a whole number", number);
    return (uint64_t)number;
}

uint64_t kt_as_count(struct kt_place place)
{
    return as_whole(place, KT_MAX_REPORT_COUNT);
}

uint32_t kt_as_u32(struct kt_place place)
{
    return (uint32_t)as_whole(place, UINT32_MAX);
}

char *kt_as_text(struct kt_place place)
{
    if (!has_type(place, json_type_string, "a string"))
        return NULL;
    const char *text = json_object_get_string(place.value);
    size_t bytes = (size_t)json_object_get_string_len(place.value);
    if (strlen(text) != bytes)
        kt_fault(place, "holds a NUL character");
    return kt_allocated(&place, strdup(text));
}

bool kt_is_choice(struct kt_place place, const char *word)
{
    return !has_type(place, json_type_string, "a string") ||
           strcasecmp(json_object_get_string(place.value), word) == 0;
}
