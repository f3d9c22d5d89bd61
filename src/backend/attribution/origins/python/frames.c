#include "backend/attribution/origins/python/frames.h"

/* From 3.14 a frame's references carry tags. */
#define WITHOUT_TAG(reference) ((reference) & ~(uintptr_t)3)

/* Frames with this owner or a later one only mark a call from C. */
enum { FIRST_OWNER_IN_C = 3 };
/* Bounds the work on a table that was freed while it was read. */
enum { MOST_TABLE_BYTES = 1 << 20 };
/* Up to the end of the first local, in any version. */
enum { MOST_FRAME_BYTES = 368 };

#define FIELD(type, frame, offset)                          \
    __extension__({                                         \
        type value_;                                        \
        memcpy(&value_, (frame) + (offset), sizeof value_); \
        value_;                                             \
    })

static struct kt_python_frame copy_frame(const char *frame, const struct kt_python_layout *at)
{
    return (struct kt_python_frame){
        WITHOUT_TAG(FIELD(uintptr_t, frame, at->frame.code)),
        at->code.bytecode ? FIELD(uintptr_t, frame, at->frame.instruction)
                          : FIELD(uint32_t, frame, at->frame.instruction),
        WITHOUT_TAG(FIELD(uintptr_t, frame, at->frame.locals)),
        at->code.bytecodes ? FIELD(uint32_t, frame, at->frame.bytecode_index) : 0,
    };
}

void kt_python_frames_copy(struct kt_python_frames *frames, struct kt_python_memory *memory,
                           uintptr_t thread)
{
    const struct kt_python_layout *at = memory->python->layout;
    char room[MOST_FRAME_BYTES];
    size_t count = 0;

    frames->count = 0;
    if (!thread || memory->python->is_finalizing())
        return;
    uintptr_t next = kt_python_word(memory, thread + at->thread.frame);
    if (next && at->thread.has_cframe)
        next = kt_python_word(memory, next + at->thread.frame_in_cframe);

    for (size_t steps = 0;
         next && count < KT_MAX_PYTHON_DEPTH && steps < 2 * KT_LENGTH(frames->items); steps++) {
        const char *frame = kt_python_view(memory, next, room, at->frame.locals + sizeof next);
        if (!at->frame.owner || FIELD(uint8_t, frame, at->frame.owner) < FIRST_OWNER_IN_C)
            frames->items[count++] = copy_frame(frame, at);
        next = FIELD(uintptr_t, frame, at->frame.previous);
    }
    /* An interpreter says that it is ending before it frees other threads' frames. */
    if (!memory->has_failed && !memory->python->is_finalizing())
        frames->count = count;
}

/* A code object's table of lines, which is read once from its start. */
struct table {
    struct kt_python_memory *memory;
    uintptr_t next, end;
};

static uint8_t next_byte(struct table *table)
{
    return table->next < table->end ? KT_PYTHON_READ(uint8_t, table->memory, table->next++) : 0;
}

/* 3.9: pairs of steps in bytecode and in lines. */
static int64_t line_by_steps(struct table *table, int64_t line, uint64_t offset)
{
    for (uint64_t start = 0; table->next < table->end && (start += next_byte(table)) <= offset;)
        line += (int8_t)next_byte(table);
    return line;
}

/* 3.10: pairs of a range's length and its step in lines. */
static int64_t line_by_ranges(struct table *table, int64_t line, uint64_t offset)
{
    for (uint64_t end = 0; table->next < table->end && end <= offset;) {
        end += next_byte(table);
        int8_t step = (int8_t)next_byte(table);
        line += step == INT8_MIN ? 0 : step;
    }
    return line;
}

static int64_t next_signed(struct table *table)
{
    uint32_t value = 0;
    for (unsigned shift = 0, byte = 64; byte & 64 && shift < 32; shift += 6) {
        byte = next_byte(table);
        value |= (byte & 63) << shift;
    }
    return value & 1 ? -(int64_t)(value >> 1) : value >> 1;
}

/* From 3.11: entries of several forms, in which only the first byte has its top bit set. */
static int64_t line_by_locations(struct table *table, int64_t line, uint64_t offset)
{
    enum { SAME_LINE = 10, NO_COLUMNS = 13, LONG = 14 };

    for (uint64_t end = 0; end <= offset;) {
        if (table->next == table->end)
            return 0;
        unsigned byte = next_byte(table), form = byte >> 3 & 15;
        if (byte < 128)
            continue;
        end += (uint64_t)((byte & 7) + 1) * 2;
        if (form == NO_COLUMNS || form == LONG)
            line += next_signed(table);
        else if (form > SAME_LINE && form < NO_COLUMNS)
            line += form - SAME_LINE;
    }
    return line;
}

static uintptr_t start_of_bytecode(const struct kt_python_frame *frame,
                                   struct kt_python_memory *memory)
{
    const struct kt_python_layout *at = memory->python->layout;
    uintptr_t start;
    if (!frame->bytecode_index)
        return frame->code + at->code.bytecode;

    /* After its length. Another thread may replace the array with a longer one. */
    uintptr_t array = kt_python_word(memory, frame->code + at->code.bytecodes);
    kt_python_read_safely(memory, array + (1 + frame->bytecode_index) * sizeof start, &start,
                          sizeof start);
    return start;
}

uint32_t kt_python_frame_line(const struct kt_python_frame *frame, struct kt_python_memory *memory)
{
    const struct kt_python_layout *at = memory->python->layout;
    int64_t line = KT_PYTHON_READ(int32_t, memory, frame->code + at->code.first_line);
    uintptr_t lines = kt_python_word(memory, frame->code + at->code.lines);
    size_t bytes = lines ? kt_python_length(memory, lines) : 0;
    struct table table = {memory, kt_python_bytes(memory, lines)};

    table.end = table.next + (bytes < MOST_TABLE_BYTES ? bytes : MOST_TABLE_BYTES);
    line = at->minor == 9 ? line_by_steps(&table, line, frame->instruction)
           : at->minor == 10
               ? line_by_ranges(&table, line, 2 * frame->instruction)
               : line_by_locations(&table, line,
                                   frame->instruction - start_of_bytecode(frame, memory));
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}
