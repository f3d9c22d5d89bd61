/* ktrace's hooks in the dynamic linker. dlsym and dlopen learn from their return address where to
 * search, so ours must jump to the real ones and not call them. Sanitizers call them before they
 * are ready, so this file is built without them. */
#include "interpose/cuda/cupti_hooks.h"
#include "interpose/cuda/hook.h"
#include "interpose/cuda/redirect.h"
#include "interpose/deepbind.h"
#include "interpose/vulkan/compiler_hooks.h"
#include "interpose/vulkan/manifest.h"

#include <dlfcn.h>

/* Not strncmp, which sanitizers hook. */
static bool starts_with(const char *text, const char *prefix)
{
    while (text && *prefix && *text == *prefix)
        text++, prefix++;
    return !*prefix;
}

static kt_dlsym_function *choose_dlsym(void *library, const char *symbol, const void *caller,
                                       bool deepbind)
{
    if (kt_deepbind_is_awaited)
        kt_deepbind_catch_up();
    kt_dlsym_function *own = NULL;
    if (starts_with(symbol, "cu") && symbol[2] >= 'A' && symbol[2] <= 'Z')
        own = kt_dlsym_for_cuda(library, symbol, caller, deepbind);
    else if (starts_with(symbol, "cupti"))
        own = kt_dlsym_for_cupti(library, symbol, caller);
    else if (starts_with(symbol, "shaderc_"))
        own = kt_dlsym_for_shaderc(library, symbol, caller);
    else if (starts_with(symbol, "vk_"))
        kt_vk_saw_symbol(symbol);
    if (own)
        return own;
    return deepbind ? kt_libc_dlsym() : kt_next_dlsym();
}

#define CALLED_FROM_ASSEMBLY __attribute__((used)) static

CALLED_FROM_ASSEMBLY kt_dlsym_function *choose_for_dlsym(void *library, const char *symbol,
                                                         const void *caller)
{
    return choose_dlsym(library, symbol, caller, false);
}

CALLED_FROM_ASSEMBLY kt_dlsym_function *choose_for_deepbind_dlsym(void *library, const char *symbol,
                                                                  const void *caller)
{
    return choose_dlsym(library, symbol, caller, true);
}

static void before_dlopen(const char *file, int flags)
{
    if (file && (kt_deepbind_is_awaited || flags & RTLD_DEEPBIND))
        kt_deepbind_before_dlopen(file, flags);
}

CALLED_FROM_ASSEMBLY kt_dlopen_function *choose_for_dlopen(const char *file, int flags)
{
    before_dlopen(file, flags);
    return kt_next_dlopen();
}

CALLED_FROM_ASSEMBLY kt_dlopen_function *choose_for_deepbind_dlopen(const char *file, int flags)
{
    before_dlopen(file, flags);
    return kt_libc_dlopen();
}

/* The start files that compilers link into every library call this, if anything defines it, after
 * relocation and before the library's constructors. Only a program built with -pg has its own. */
KT_EXPORT void before_constructors(void) __asm__("__gmon_start__");

void before_constructors(void)
{
    if (kt_deepbind_is_awaited)
        kt_deepbind_before_constructors();
    if (kt_dlsym_is_shared())
        kt_redirect_for_neighbour(true);
}

#if defined(__x86_64__)
#define JUMP_TO_CHOICE(choose)     \
    "endbr64\n"                    \
    "mov (%rsp), %rdx\n"           \
    "sub $24, %rsp\n"              \
    ".cfi_adjust_cfa_offset 24\n"  \
    "mov %rdi, (%rsp)\n"           \
    "mov %rsi, 8(%rsp)\n"          \
    "call " #choose "\n"           \
    "mov (%rsp), %rdi\n"           \
    "mov 8(%rsp), %rsi\n"          \
    "add $24, %rsp\n"              \
    ".cfi_adjust_cfa_offset -24\n" \
    "jmp *%rax\n"
#elif defined(__aarch64__)
#define JUMP_TO_CHOICE(choose)   \
    "hint 34\n" /* bti c */      \
    "mov x2, x30\n"              \
    "stp x29, x30, [sp, -32]!\n" \
    ".cfi_def_cfa_offset 32\n"   \
    ".cfi_offset x30, -24\n"     \
    "stp x0, x1, [sp, 16]\n"     \
    "bl " #choose "\n"           \
    "mov x16, x0\n"              \
    "ldp x0, x1, [sp, 16]\n"     \
    "ldp x29, x30, [sp], 32\n"   \
    ".cfi_def_cfa_offset 0\n"    \
    ".cfi_restore x30\n"         \
    "br x16\n"
#else
#error "ktrace's dlsym is written for x86-64 and aarch64"
#endif

#define TRAMPOLINE(name, choose)                                                         \
    __asm__(".pushsection .text\n"                                                       \
            ".balign 16\n"                                                               \
            ".globl " #name "\n"                                                         \
            ".type " #name ", %function\n" #name ":\n"                                   \
            ".cfi_startproc\n" JUMP_TO_CHOICE(choose) ".cfi_endproc\n"                   \
                                                      ".size " #name ", . - " #name "\n" \
                                                      ".popsection\n")

TRAMPOLINE(dlsym, choose_for_dlsym);
TRAMPOLINE(dlopen, choose_for_dlopen);
TRAMPOLINE(kt_deepbind_dlsym, choose_for_deepbind_dlsym);
TRAMPOLINE(kt_deepbind_dlopen, choose_for_deepbind_dlopen);
__asm__(".hidden kt_deepbind_dlsym, kt_deepbind_dlopen");
