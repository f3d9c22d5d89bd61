/* Calls each part of ktrace.h that does much work. */
#include "ktrace.h"

int main(void)
{
    static struct ktrace_row row;

    ktrace_push("step");
    ktrace_tag("tag");
    ktrace_record("task", "avx2", 1000, &(struct ktrace_work){.flops = 1});
    ktrace_timer_stop(ktrace_timer_start(), "timed", NULL);
    ktrace_pop();
    ktrace_frame();
    ktrace_snapshot(&row, 1, sizeof row);
    ktrace_log();
    return ktrace_write_report("asked.txt");
}
