/* Preloaded, it refuses process_vm_readv, as some sandboxes do. */
#include <errno.h>

__attribute__((visibility("default"))) long refuse(void) __asm__("process_vm_readv");

long refuse(void)
{
    errno = EPERM;
    return -1;
}
