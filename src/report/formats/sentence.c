#include "report/formats/sentence.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool kt_tell(struct kt_sentence_sink sink, const char *label, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int bytes = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (bytes < 0)
        return false;
    bool said = sink.put(label, text, sink.context);
    free(text);
    return said;
}

void kt_sentence_add(struct kt_sentence *sentence, const char *format, ...)
{
    size_t used = strlen(sentence->text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(sentence->text + used, sizeof sentence->text - used, format, arguments);
    va_end(arguments);
}
