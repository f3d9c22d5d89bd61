#include "backend/cuda/code/provenance.h"

#include "base/map.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* A handle ends with the one that it was looked up in, and with its context. */
struct node {
    const void *handle;
    enum kt_handle_kind kind;
    const struct kt_cuda_context *context; /* NULL for what all contexts share. */
    uint64_t image_hash, moment;
    char *name;
    struct node *parent;
    LIST_HEAD(, node) children;
    LIST_ENTRY(node) siblings;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct kt_map nodes;
static struct node root;
static _Atomic uint64_t clock_moment;

static struct node *find(const void *handle)
{
    return kt_map_get(&nodes, (uintptr_t)handle);
}

static void drop(struct node *node)
{
    for (struct node *child = LIST_FIRST(&node->children), *next; child; child = next) {
        next = LIST_NEXT(child, siblings);
        drop(child);
    }
    LIST_REMOVE(node, siblings);
    kt_map_remove(&nodes, (uintptr_t)node->handle);
    free(node->name);
    free(node);
}

/* With no memory the handle stays unknown, which costs only a failed call. */
static struct node *add(struct node like, struct node *parent)
{
    struct node *node = find(like.handle);
    if (node)
        drop(node);
    node = malloc(sizeof *node);
    if (!node || !kt_map_put(&nodes, (uintptr_t)like.handle, node)) {
        free(node);
        return NULL;
    }
    *node = like;
    node->parent = parent;
    node->moment = ++clock_moment;
    LIST_INSERT_HEAD(&parent->children, node, siblings);
    return node;
}

static bool descends_from(const struct node *node, const struct node *ancestor)
{
    while (node && node != ancestor)
        node = node->parent;
    return node;
}

static const struct kt_cuda_context *context_of(CUcontext handle)
{
    return handle || KT_CALL(cuCtxGetCurrent, &handle) ? kt_cuda_context_find(handle) : NULL;
}

static void load(struct node like)
{
    pthread_mutex_lock(&lock);
    add(like, &root);
    pthread_mutex_unlock(&lock);
}

/* The source may be one that was made in a way that ktrace does not see. */
static void derive_locked(struct node like, struct node source, const char *name)
{
    struct node *parent = find(source.handle), *node = find(like.handle);

    if (!parent || parent->kind != source.kind) {
        parent = add(source, &root);
        node = find(like.handle);
    }
    /* Only a stale record can make a handle the source of its own source. */
    if (!parent || (node && descends_from(parent, node)))
        return;
    like.image_hash = parent->image_hash;
    if (!node || node->kind != like.kind || node->image_hash != like.image_hash)
        node = add(like, parent);
    name = name ? name : parent->name;
    if (node && name && !kt_driver.cuFuncGetName) {
        free(node->name);
        node->name = strdup(name);
    }
}

static void derive(struct node like, struct node source, const char *name)
{
    pthread_mutex_lock(&lock);
    derive_locked(like, source, name);
    pthread_mutex_unlock(&lock);
}

struct kt_provenance kt_provenance_of(const void *handle)
{
    struct kt_provenance provenance = {0};

    pthread_mutex_lock(&lock);
    const struct node *node = find(handle);
    if (node)
        provenance = (struct kt_provenance){node->kind, node->image_hash,
                                            node->name ? strdup(node->name) : NULL};
    pthread_mutex_unlock(&lock);
    return provenance;
}

void kt_provenance_module_loaded(CUmodule module, uint64_t image_hash)
{
    load((struct node){module, KT_HANDLE_MODULE, context_of(NULL), image_hash});
}

void kt_provenance_library_loaded(CUlibrary library, uint64_t image_hash)
{
    load((struct node){library, KT_HANDLE_LIBRARY, NULL, image_hash});
}

void kt_provenance_module_of_library(CUmodule module, CUlibrary library)
{
    derive((struct node){module, KT_HANDLE_MODULE, context_of(NULL)},
           (struct node){library, KT_HANDLE_LIBRARY}, NULL);
}

void kt_provenance_module_of_function(CUmodule module, CUfunction function)
{
    pthread_mutex_lock(&lock);
    const struct node *node = find(function);
    if (node && node->parent->kind == KT_HANDLE_KERNEL && !find(module))
        add((struct node){module, KT_HANDLE_MODULE, node->context, node->image_hash},
            node->parent->parent);
    pthread_mutex_unlock(&lock);
}

void kt_provenance_function_found(CUfunction function, CUmodule module, const char *name)
{
    derive((struct node){function, KT_HANDLE_FUNCTION},
           (struct node){module, KT_HANDLE_MODULE, context_of(NULL)}, name);
}

void kt_provenance_kernel_found(CUkernel kernel, CUlibrary library, const char *name)
{
    derive((struct node){kernel, KT_HANDLE_KERNEL}, (struct node){library, KT_HANDLE_LIBRARY},
           name);
}

void kt_provenance_functions_listed(const CUfunction *functions, unsigned room, CUmodule module)
{
    unsigned count;
    if (KT_CALL(cuModuleGetFunctionCount, &count, module))
        for (unsigned i = 0; i < count && i < room; i++)
            kt_provenance_function_found(functions[i], module, NULL);
}

void kt_provenance_kernels_listed(const CUkernel *kernels, unsigned room, CUlibrary library)
{
    unsigned count;
    if (KT_CALL(cuLibraryGetKernelCount, &count, library))
        for (unsigned i = 0; i < count && i < room; i++)
            kt_provenance_kernel_found(kernels[i], library, NULL);
}

void kt_provenance_function_of_kernel(CUfunction function, CUkernel kernel, CUcontext context)
{
    if (function && kernel && (void *)function != kernel)
        derive((struct node){function, KT_HANDLE_FUNCTION, context_of(context)},
               (struct node){kernel, KT_HANDLE_KERNEL}, NULL);
}

uint64_t kt_provenance_moment(void)
{
    return clock_moment;
}

void kt_provenance_unloaded(const void *module_or_library, uint64_t moment)
{
    pthread_mutex_lock(&lock);
    struct node *node = find(module_or_library);
    if (node && node->moment <= moment)
        drop(node);
    pthread_mutex_unlock(&lock);
}

static void drop_those_of(const struct kt_cuda_context *context, struct node *parent)
{
    for (struct node *child = LIST_FIRST(&parent->children), *next; child; child = next) {
        next = LIST_NEXT(child, siblings);
        if (child->context == context)
            drop(child);
        else
            drop_those_of(context, child);
    }
}

void kt_provenance_end_with(const struct kt_cuda_context *context)
{
    pthread_mutex_lock(&lock);
    drop_those_of(context, &root);
    pthread_mutex_unlock(&lock);
}

void kt_provenance_forget(void)
{
    pthread_mutex_init(&lock, NULL);
    memset(&nodes, 0, sizeof nodes);
    root = (struct node){0};
}
