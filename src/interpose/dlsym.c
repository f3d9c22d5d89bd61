/* dlsym finds RTLD_NEXT and RTLD_DEFAULT from its return address, so ours must jump to the real one
 * and not call it. Sanitizers call it before they are ready, so this file is built without them. */
#include "interpose/cuda/cupti_hooks.h"
#include "interpose/cuda/hook.h"
#include "interpose/vulkan/manifest.h"

__attribute__((used)) kt_dlsym_function *kt_choose_dlsym(void *library, const char *symbol,
                                                         const void *caller)
{
    if (symbol && symbol[0] == 'c' && symbol[1] == 'u' && symbol[2] >= 'A' && symbol[2] <= 'Z')
        return kt_dlsym_for_cuda(library, symbol, caller);
    if (symbol && symbol[0] == 'c' && symbol[1] == 'u' && symbol[2] == 'p' && symbol[3] == 't')
        return kt_dlsym_for_cupti(library, symbol, caller);
    if (symbol && symbol[0] == 'v' && symbol[1] == 'k' && symbol[2] == '_')
        kt_vk_saw_symbol(symbol);
    return kt_next_dlsym();
}

#if defined(__x86_64__)
#define JUMP_TO_CHOICE             \
    "endbr64\n"                    \
    "mov (%rsp), %rdx\n"           \
    "sub $24, %rsp\n"              \
    ".cfi_adjust_cfa_offset 24\n"  \
    "mov %rdi, (%rsp)\n"           \
    "mov %rsi, 8(%rsp)\n"          \
    "call kt_choose_dlsym\n"       \
    "mov (%rsp), %rdi\n"           \
    "mov 8(%rsp), %rsi\n"          \
    "add $24, %rsp\n"              \
    ".cfi_adjust_cfa_offset -24\n" \
    "jmp *%rax\n"
#elif defined(__aarch64__)
#define JUMP_TO_CHOICE           \
    "hint 34\n" /* bti c */      \
    "mov x2, x30\n"              \
    "stp x29, x30, [sp, -32]!\n" \
    ".cfi_def_cfa_offset 32\n"   \
    ".cfi_offset x30, -24\n"     \
    "stp x0, x1, [sp, 16]\n"     \
    "bl kt_choose_dlsym\n"       \
    "mov x16, x0\n"              \
    "ldp x0, x1, [sp, 16]\n"     \
    "ldp x29, x30, [sp], 32\n"   \
    ".cfi_def_cfa_offset 0\n"    \
    ".cfi_restore x30\n"         \
    "br x16\n"
#else
#error "ktrace's dlsym is written for x86-64 and aarch64"
#endif

__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl dlsym\n"
        ".type dlsym, %function\n"
        "dlsym:\n"
        ".cfi_startproc\n" JUMP_TO_CHOICE ".cfi_endproc\n"
        ".size dlsym, . - dlsym\n"
        ".popsection\n");
