/* The commands that are only counted: each one's name, what it counts as, and the types of its
 * parameters after the command buffer. The types are those of the calling convention, so that
 * headers which lack an extension will do. */
#pragma once

#include <stdint.h>

typedef uint32_t u32;    /* Also an enum, or a signed number. */
typedef uint64_t u64;    /* Also a handle, a size or an address. */
typedef const void *ptr; /* To anything. */

#define WITH_KHR(X, name, ...) X(name, __VA_ARGS__) X(name##KHR, __VA_ARGS__)
#define WITH_AMD(X, name, ...) WITH_KHR(X, name, __VA_ARGS__) X(name##AMD, __VA_ARGS__)

#define COUNTED_COMMANDS(X)                                                      \
    X(CmdDispatch, DISPATCH, u32, u32, u32)                                      \
    WITH_KHR(X, CmdDispatchBase, DISPATCH, u32, u32, u32, u32, u32, u32)         \
    X(CmdDispatchIndirect, DISPATCH, u64, u64)                                   \
    X(CmdBeginRenderPass, PASS, ptr, u32)                                        \
    WITH_KHR(X, CmdBeginRenderPass2, PASS, ptr, ptr)                             \
    X(CmdDraw, DRAW, u32, u32, u32, u32)                                         \
    X(CmdDrawIndexed, DRAW, u32, u32, u32, u32, u32)                             \
    X(CmdDrawIndirect, DRAW, u64, u64, u32, u32)                                 \
    X(CmdDrawIndexedIndirect, DRAW, u64, u64, u32, u32)                          \
    WITH_AMD(X, CmdDrawIndirectCount, DRAW, u64, u64, u64, u64, u32, u32)        \
    WITH_AMD(X, CmdDrawIndexedIndirectCount, DRAW, u64, u64, u64, u64, u32, u32) \
    X(CmdDrawIndirectByteCountEXT, DRAW, u32, u32, u64, u64, u32, u32)           \
    X(CmdDrawMultiEXT, DRAW, u32, ptr, u32, u32, u32)                            \
    X(CmdDrawMultiIndexedEXT, DRAW, u32, ptr, u32, u32, u32, ptr)                \
    X(CmdDrawMeshTasksEXT, DRAW, u32, u32, u32)                                  \
    X(CmdDrawMeshTasksIndirectEXT, DRAW, u64, u64, u32, u32)                     \
    X(CmdDrawMeshTasksIndirectCountEXT, DRAW, u64, u64, u64, u64, u32, u32)      \
    X(CmdDrawMeshTasksNV, DRAW, u32, u32)                                        \
    X(CmdDrawMeshTasksIndirectNV, DRAW, u64, u64, u32, u32)                      \
    X(CmdDrawMeshTasksIndirectCountNV, DRAW, u64, u64, u64, u64, u32, u32)       \
    X(CmdCopyBuffer, COPY, u64, u64, u32, ptr)                                   \
    X(CmdCopyImage, COPY, u64, u32, u64, u32, u32, ptr)                          \
    X(CmdCopyBufferToImage, COPY, u64, u64, u32, u32, ptr)                       \
    X(CmdCopyImageToBuffer, COPY, u64, u32, u64, u32, ptr)                       \
    X(CmdBlitImage, COPY, u64, u32, u64, u32, u32, ptr, u32)                     \
    X(CmdResolveImage, COPY, u64, u32, u64, u32, u32, ptr)                       \
    WITH_KHR(X, CmdCopyBuffer2, COPY, ptr)                                       \
    WITH_KHR(X, CmdCopyImage2, COPY, ptr)                                        \
    WITH_KHR(X, CmdCopyBufferToImage2, COPY, ptr)                                \
    WITH_KHR(X, CmdCopyImageToBuffer2, COPY, ptr)                                \
    WITH_KHR(X, CmdBlitImage2, COPY, ptr)                                        \
    WITH_KHR(X, CmdResolveImage2, COPY, ptr)                                     \
    X(CmdUpdateBuffer, COPY, u64, u64, u64, ptr)                                 \
    X(CmdFillBuffer, FILL, u64, u64, u64, u32)                                   \
    X(CmdClearColorImage, FILL, u64, u32, ptr, u32, ptr)                         \
    X(CmdClearDepthStencilImage, FILL, u64, u32, ptr, u32, ptr)                  \
    X(CmdTraceRaysKHR, RAYS, ptr, ptr, ptr, ptr, u32, u32, u32)                  \
    X(CmdTraceRaysIndirectKHR, RAYS, ptr, ptr, ptr, ptr, u64)                    \
    X(CmdTraceRaysIndirect2KHR, RAYS, u64)                                       \
    X(CmdBuildAccelerationStructuresKHR, RAYS, u32, ptr, ptr)                    \
    X(CmdBuildAccelerationStructuresIndirectKHR, RAYS, u32, ptr, ptr, ptr, ptr)  \
    X(CmdCopyAccelerationStructureKHR, RAYS, ptr)                                \
    X(CmdBuildMicromapsEXT, RAYS, u32, ptr)

/* Applies F to each type and a name for it, with commas between. */
#define EACH_1(F, type) F(type, a)
#define EACH_2(F, type, ...) F(type, b), EACH_1(F, __VA_ARGS__)
#define EACH_3(F, type, ...) F(type, c), EACH_2(F, __VA_ARGS__)
#define EACH_4(F, type, ...) F(type, d), EACH_3(F, __VA_ARGS__)
#define EACH_5(F, type, ...) F(type, e), EACH_4(F, __VA_ARGS__)
#define EACH_6(F, type, ...) F(type, f), EACH_5(F, __VA_ARGS__)
#define EACH_7(F, type, ...) F(type, g), EACH_6(F, __VA_ARGS__)
#define EACH_OF(_7, _6, _5, _4, _3, _2, _1, count, ...) EACH_##count
#define EACH(F, ...) EACH_OF(__VA_ARGS__, 7, 6, 5, 4, 3, 2, 1, 0)(F, __VA_ARGS__)
