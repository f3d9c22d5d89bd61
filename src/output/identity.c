#include "output/identity.h"

#include "base/parse.h"
#include "output/command_line.h"

#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct kt_run kt_run;
static time_t started;
static char program[NAME_MAX + 1], host[HOST_NAME_MAX + 1];

/* Go's linker puts a note that is named "Go" in each program. */
static bool has_go_note(const char *notes, size_t bytes, size_t pad)
{
    ElfW(Nhdr) note;
    for (size_t at = 0; at + sizeof note + sizeof "Go" <= bytes;) {
        memcpy(&note, notes + at, sizeof note);
        if (memcmp(notes + at + sizeof note, "Go", sizeof "Go") == 0)
            return true;
        at = (((at + sizeof note + note.n_namesz + pad) & ~pad) + note.n_descsz + pad) & ~pad;
    }
    return false;
}

/* Stops at the first object, which is the program. */
static int look_for_go(struct dl_phdr_info *info, size_t info_bytes, void *is_go)
{
    (void)info_bytes;
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++)
        if (part->p_type == PT_NOTE && has_go_note((const char *)(info->dlpi_addr + part->p_vaddr),
                                                   part->p_memsz, part->p_align == 8 ? 7 : 3))
            *(bool *)is_go = true;
    return 1;
}

bool kt_identity_start(const char *inherited_run)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    started = now.tv_sec;

    uint64_t inherited_ns = inherited_run ? strtoull(inherited_run, NULL, 10) : 0;
    kt_run.started_ns =
        inherited_ns ? inherited_ns : (uint64_t)now.tv_sec * KT_SECOND + (uint64_t)now.tv_nsec;
    snprintf(kt_run.entry, sizeof kt_run.entry, KT_RUN_VARIABLE "=%" PRIu64, kt_run.started_ns);

    memcpy(program, program_invocation_short_name,
           strnlen(program_invocation_short_name, sizeof program - 1));
    if (!getcwd(kt_run.folder, sizeof kt_run.folder))
        kt_run.folder[0] = '\0';
    dl_iterate_phdr(look_for_go, &kt_run.is_go);
    return !inherited_ns;
}

void kt_identity_forked(void)
{
    started = time(NULL);
}

static int64_t read_rank(void)
{
    /* A launcher passes on the variables of the one that started it, so the innermost comes first.
     * Many things set RANK, but only beside LOCAL_RANK is it known to come from torchrun. */
    static const struct {
        const char *rank, *witness;
    } launchers[] = {
        {"RANK", "LOCAL_RANK"}, {"OMPI_COMM_WORLD_RANK"}, {"PMI_RANK"}, {"PMIX_RANK"}, {"RANK"},
        {"SLURM_PROCID"}};

    for (size_t i = 0; i < KT_LENGTH(launchers); i++) {
        const char *text = getenv(launchers[i].rank), *witness = launchers[i].witness;
        double rank;
        if (text && (!witness || getenv(witness)) && kt_parse_number(text, &rank) &&
            rank <= INT32_MAX && rank == (int32_t)rank)
            return (int64_t)rank;
    }
    return -1;
}

void kt_identity_read(struct kt_process *process)
{
    gethostname(host, sizeof host - 1);
    process->program = program;
    process->command = kt_command_line();
    process->host = host;
    process->pid = getpid();
    process->rank = read_rank();
    process->started_unix = started;
}
