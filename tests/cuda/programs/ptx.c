/* The one test kernel, under any name. api/job.h says what it does. */
#include "programs/program.h"

#include <stdio.h>

_Static_assert(sizeof(struct job) == 72 && CHAIN_FACTOR == 31, "the PTX spells these out");

static const char first_thread_only[] = "    mov.u32 %r0, %tid.x;\n"
                                        "    mov.u32 %r1, %tid.y;    or.b32 %r0, %r0, %r1;\n"
                                        "    mov.u32 %r1, %tid.z;    or.b32 %r0, %r0, %r1;\n"
                                        "    mov.u32 %r1, %ctaid.x;  or.b32 %r0, %r0, %r1;\n"
                                        "    mov.u32 %r1, %ctaid.y;  or.b32 %r0, %r0, %r1;\n"
                                        "    mov.u32 %r1, %ctaid.z;  or.b32 %r0, %r0, %r1;\n"
                                        "    setp.ne.u32 %p, %r0, 0;\n"
                                        "    @%p ret;\n"
                                        "    ld.param.u64 %signal, [job];\n"
                                        "    ld.param.u64 %await, [job+8];\n"
                                        "    ld.param.u64 %spin, [job+16];\n"
                                        "    ld.param.u64 %traps, [job+24];\n"
                                        "    ld.param.u64 %operand, [job+32];\n"
                                        "    ld.param.u64 %value, [job+40];\n"
                                        "    ld.param.u64 %tally, [job+48];\n"
                                        "    ld.param.u64 %limit, [job+56];\n"
                                        "    ld.param.u64 %gave_up, [job+64];\n";

static const char give_signal[] = "    setp.ne.u64 %p, %signal, 0;\n"
                                  "    @%p st.volatile.global.u32 [%signal], 1;\n"
                                  "    @%p membar.sys;\n";

/* A wait with no limit ends the kernel after 10 s, so that no mistake can keep a real GPU busy. */
static const char steps[] = "    mov.u64 %start, %globaltimer;\n"
                            "    setp.eq.u64 %p, %await, 0;\n"
                            "    @%p bra SPIN;\n"
                            "AWAIT:\n"
                            "    mov.u64 %x, %globaltimer;\n"
                            "    sub.u64 %x, %x, %start;\n"
                            "    setp.gt.u64 %p, %x, 10000000000;\n"
                            "    @%p ret;\n"
                            "    setp.ne.u64 %p, %limit, 0;\n"
                            "    setp.gt.and.u64 %p, %x, %limit, %p;\n"
                            "    @%p st.volatile.global.u32 [%gave_up], 1;\n"
                            "    @%p membar.sys;\n"
                            "    @%p bra SPIN;\n"
                            "    ld.volatile.global.u32 %r0, [%await];\n"
                            "    setp.eq.u32 %p, %r0, 0;\n"
                            "    @%p bra AWAIT;\n"
                            "SPIN:\n"
                            "    mov.u64 %x, %globaltimer;\n"
                            "    sub.u64 %x, %x, %start;\n"
                            "    setp.lt.u64 %p, %x, %spin;\n"
                            "    @%p bra SPIN;\n"
                            "    setp.ne.u64 %p, %traps, 0;\n"
                            "    @%p trap;\n"
                            "    setp.ne.u64 %p, %operand, 0;\n"
                            "    mov.u64 %x, 0;\n"
                            "    @%p ld.volatile.global.u32 %x, [%operand];\n"
                            "    add.u64 %value, %value, %x;\n"
                            "    setp.eq.u64 %p, %tally, 0;\n"
                            "    @%p ret;\n"
                            "    ld.volatile.global.u64 %x, [%tally+16];\n"
                            "    mad.lo.u64 %x, %x, 31, %value;\n"
                            "    st.volatile.global.u64 [%tally+16], %x;\n"
                            "    red.global.add.u64 [%tally+8], %value;\n"
                            "    red.global.add.u64 [%tally], 1;\n"
                            "    ret;\n";

/* The compiler cannot know that `traps` is 0, so it must keep the whole array. */
static void use_array(FILE *ptx, const char *space, unsigned bytes)
{
    if (!bytes)
        return;
    fprintf(ptx, "    .%s .align 8 .b8 %s_array[%u];\n", space, space, bytes);
    fprintf(ptx, "    mov.u64 %%start, %s_array;\n", space);
    fprintf(ptx, "    mad.lo.u64 %%x, %%traps, %%spin, %%start;\n");
    fprintf(ptx, "    st.%s.u64 [%%x], %%value;\n", space);
    fprintf(ptx, "    mad.lo.u64 %%x, %%traps, %%value, %%start;\n");
    fprintf(ptx, "    ld.%s.u64 %%value, [%%x];\n", space);
}

char *ptx_of(const struct source *source)
{
    char *text;
    size_t bytes;
    FILE *ptx = open_memstream(&text, &bytes);
    bool programmatic = source->dependent || source->early;
    CHECK(ptx);
    fprintf(ptx, ".version %s\n.target %s\n.address_size 64\n", programmatic ? "7.8" : "7.0",
            programmatic ? "sm_90" : "sm_75");
    fprintf(ptx, ".visible .entry %s(.param .align 8 .b8 job[72])\n{\n", source->name);
    fputs("    .reg .pred %p;\n"
          "    .reg .b32 %r<2>;\n"
          "    .reg .b64 %signal, %await, %spin, %traps, %operand, %value, %tally, %start, %x;\n"
          "    .reg .b64 %limit, %gave_up;\n",
          ptx);
    if (source->dependent)
        fputs("    griddepcontrol.wait;\n    griddepcontrol.launch_dependents;\n", ptx);
    if (source->early)
        fputs("    griddepcontrol.launch_dependents;\n", ptx);
    fputs(first_thread_only, ptx);
    use_array(ptx, "local", source->local_bytes);
    use_array(ptx, "shared", source->shared_bytes);
    fputs(give_signal, ptx);
    if (source->early)
        fputs("    griddepcontrol.wait;\n", ptx);
    fprintf(ptx, "%s}\n", steps);
    CHECK(fclose(ptx) == 0);
    return text;
}
