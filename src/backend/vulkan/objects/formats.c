#include "backend/vulkan/objects/formats.h"

#include "base/base.h"

#define PLANES \
    (VK_IMAGE_ASPECT_PLANE_0_BIT | VK_IMAGE_ASPECT_PLANE_1_BIT | VK_IMAGE_ASPECT_PLANE_2_BIT)

/* Formats with consecutive numbers whose blocks of texels are alike. */
struct family {
    uint32_t first, last;
    uint8_t bytes; /* Of a block; of one component where there are planes; less any stencil. */
    uint8_t width, height, planes;
};

#define BLOCKS(first, last, bytes, width, height)                 \
    {                                                             \
        VK_FORMAT_##first, VK_FORMAT_##last, bytes, width, height \
    }
#define TEXELS(first, last, bytes) BLOCKS(first, last, bytes, 1, 1)
#define ONE(format, bytes) TEXELS(format, format, bytes)
#define PLANAR(format, bytes, planes)                               \
    {                                                               \
        VK_FORMAT_##format, VK_FORMAT_##format, bytes, 1, 1, planes \
    }
#define ASTC(w, h)                                                               \
    BLOCKS(ASTC_##w##x##h##_UNORM_BLOCK, ASTC_##w##x##h##_SRGB_BLOCK, 16, w, h), \
        BLOCKS(ASTC_##w##x##h##_SFLOAT_BLOCK, ASTC_##w##x##h##_SFLOAT_BLOCK, 16, w, h)
#define VIDEO(bits, bytes, pack)                                                \
    PLANAR(G##bits##_B##bits##_R##bits##_3PLANE_420_UNORM##pack, bytes, 3),     \
        PLANAR(G##bits##_B##bits##R##bits##_2PLANE_420_UNORM##pack, bytes, 2),  \
        PLANAR(G##bits##_B##bits##_R##bits##_3PLANE_422_UNORM##pack, bytes, 3), \
        PLANAR(G##bits##_B##bits##R##bits##_2PLANE_422_UNORM##pack, bytes, 2),  \
        PLANAR(G##bits##_B##bits##_R##bits##_3PLANE_444_UNORM##pack, bytes, 3), \
        PLANAR(G##bits##_B##bits##R##bits##_2PLANE_444_UNORM##pack, bytes, 2)

enum { A1B5G5R5 = 1000470000, A8 }; /* From Vulkan 1.4. */

static const struct family families[] = {
    ONE(R4G4_UNORM_PACK8, 1),
    TEXELS(R4G4B4A4_UNORM_PACK16, A1R5G5B5_UNORM_PACK16, 2),
    TEXELS(R8_UNORM, R8_SRGB, 1),
    TEXELS(R8G8_UNORM, R8G8_SRGB, 2),
    TEXELS(R8G8B8_UNORM, B8G8R8_SRGB, 3),
    TEXELS(R8G8B8A8_UNORM, A2B10G10R10_SINT_PACK32, 4),
    TEXELS(R16_UNORM, R16_SFLOAT, 2),
    TEXELS(R16G16_UNORM, R16G16_SFLOAT, 4),
    TEXELS(R16G16B16_UNORM, R16G16B16_SFLOAT, 6),
    TEXELS(R16G16B16A16_UNORM, R16G16B16A16_SFLOAT, 8),
    TEXELS(R32_UINT, R32_SFLOAT, 4),
    TEXELS(R32G32_UINT, R32G32_SFLOAT, 8),
    TEXELS(R32G32B32_UINT, R32G32B32_SFLOAT, 12),
    TEXELS(R32G32B32A32_UINT, R32G32B32A32_SFLOAT, 16),
    TEXELS(R64_UINT, R64_SFLOAT, 8),
    TEXELS(R64G64_UINT, R64G64_SFLOAT, 16),
    TEXELS(R64G64B64_UINT, R64G64B64_SFLOAT, 24),
    TEXELS(R64G64B64A64_UINT, R64G64B64A64_SFLOAT, 32),
    TEXELS(B10G11R11_UFLOAT_PACK32, E5B9G9R9_UFLOAT_PACK32, 4),
    ONE(D16_UNORM, 2),
    TEXELS(X8_D24_UNORM_PACK32, D32_SFLOAT, 4),
    ONE(S8_UINT, 0),
    ONE(D16_UNORM_S8_UINT, 2),
    TEXELS(D24_UNORM_S8_UINT, D32_SFLOAT_S8_UINT, 4),
    BLOCKS(BC1_RGB_UNORM_BLOCK, BC1_RGBA_SRGB_BLOCK, 8, 4, 4),
    BLOCKS(BC2_UNORM_BLOCK, BC3_SRGB_BLOCK, 16, 4, 4),
    BLOCKS(BC4_UNORM_BLOCK, BC4_SNORM_BLOCK, 8, 4, 4),
    BLOCKS(BC5_UNORM_BLOCK, BC7_SRGB_BLOCK, 16, 4, 4),
    BLOCKS(ETC2_R8G8B8_UNORM_BLOCK, ETC2_R8G8B8A1_SRGB_BLOCK, 8, 4, 4),
    BLOCKS(ETC2_R8G8B8A8_UNORM_BLOCK, ETC2_R8G8B8A8_SRGB_BLOCK, 16, 4, 4),
    BLOCKS(EAC_R11_UNORM_BLOCK, EAC_R11_SNORM_BLOCK, 8, 4, 4),
    BLOCKS(EAC_R11G11_UNORM_BLOCK, EAC_R11G11_SNORM_BLOCK, 16, 4, 4),
    /* clang-format off */
    ASTC(4, 4), ASTC(5, 4), ASTC(5, 5), ASTC(6, 5), ASTC(6, 6), ASTC(8, 5), ASTC(8, 6), ASTC(8, 8),
    ASTC(10, 5), ASTC(10, 6), ASTC(10, 8), ASTC(10, 10), ASTC(12, 10), ASTC(12, 12),
    VIDEO(8, 1, ), VIDEO(10X6, 2, _3PACK16), VIDEO(12X4, 2, _3PACK16), VIDEO(16, 2, ),
    /* clang-format on */
    BLOCKS(G8B8G8R8_422_UNORM, B8G8R8G8_422_UNORM, 4, 2, 1),
    ONE(R10X6_UNORM_PACK16, 2),
    ONE(R10X6G10X6_UNORM_2PACK16, 4),
    ONE(R10X6G10X6B10X6A10X6_UNORM_4PACK16, 8),
    BLOCKS(G10X6B10X6G10X6R10X6_422_UNORM_4PACK16, B10X6G10X6R10X6G10X6_422_UNORM_4PACK16, 8, 2, 1),
    ONE(R12X4_UNORM_PACK16, 2),
    ONE(R12X4G12X4_UNORM_2PACK16, 4),
    ONE(R12X4G12X4B12X4A12X4_UNORM_4PACK16, 8),
    BLOCKS(G12X4B12X4G12X4R12X4_422_UNORM_4PACK16, B12X4G12X4R12X4G12X4_422_UNORM_4PACK16, 8, 2, 1),
    BLOCKS(G16B16G16R16_422_UNORM, B16G16R16G16_422_UNORM, 8, 2, 1),
    TEXELS(A4R4G4B4_UNORM_PACK16, A4B4G4R4_UNORM_PACK16, 2),
    {A1B5G5R5, A1B5G5R5, 2, 1, 1},
    {A8, A8, 1, 1, 1},
};

static uint64_t block_bytes(const struct family *family, VkImageAspectFlags aspects)
{
    /* Of two planes, the second holds two components. */
    if (family->planes == 2 && (aspects & PLANES) == VK_IMAGE_ASPECT_PLANE_1_BIT)
        return UINT64_C(2) * family->bytes;
    return (aspects & ~VK_IMAGE_ASPECT_STENCIL_BIT ? family->bytes : 0) +
           (aspects & VK_IMAGE_ASPECT_STENCIL_BIT ? 1 : 0);
}

uint64_t kt_vk_format_bytes(VkFormat format, VkImageAspectFlags aspects, VkExtent3D extent)
{
    for (const struct family *family = families; family < families + KT_LENGTH(families); family++)
        if (format >= family->first && format <= family->last)
            return block_bytes(family, aspects) * extent.depth *
                   (((uint64_t)extent.width + family->width - 1) / family->width) *
                   (((uint64_t)extent.height + family->height - 1) / family->height);
    return 0;
}

#define NAME(format) [VK_FORMAT_##format] = #format
#define INTEGERS(channels) NAME(channels##_UINT), NAME(channels##_SINT)
#define OF_8_BITS(c) NAME(c##_UNORM), NAME(c##_SNORM), NAME(c##_SRGB), INTEGERS(c)
#define OF_16_BITS(c) NAME(c##_UNORM), NAME(c##_SNORM), NAME(c##_SFLOAT), INTEGERS(c)
#define OF_32_BITS(c) NAME(c##_SFLOAT), INTEGERS(c)

const char *kt_vk_format_name(VkFormat format)
{
    /* clang-format off */
    static const char *const names[] = {
        OF_8_BITS(R8), OF_8_BITS(R8G8), OF_8_BITS(R8G8B8A8), OF_8_BITS(B8G8R8A8),
        OF_16_BITS(R16), OF_16_BITS(R16G16), OF_16_BITS(R16G16B16A16),
        OF_32_BITS(R32), OF_32_BITS(R32G32), OF_32_BITS(R32G32B32A32),
        NAME(R4G4B4A4_UNORM_PACK16), NAME(R5G6B5_UNORM_PACK16), NAME(B5G6R5_UNORM_PACK16),
        NAME(A1R5G5B5_UNORM_PACK16), NAME(A8B8G8R8_UNORM_PACK32), NAME(A8B8G8R8_SRGB_PACK32),
        NAME(A2R10G10B10_UNORM_PACK32), NAME(A2B10G10R10_UNORM_PACK32),
        NAME(A2B10G10R10_UINT_PACK32), NAME(B10G11R11_UFLOAT_PACK32), NAME(E5B9G9R9_UFLOAT_PACK32),
        NAME(D16_UNORM), NAME(X8_D24_UNORM_PACK32), NAME(D32_SFLOAT), NAME(S8_UINT),
        NAME(D16_UNORM_S8_UINT), NAME(D24_UNORM_S8_UINT), NAME(D32_SFLOAT_S8_UINT),
    };
    /* clang-format on */
    return (size_t)format < KT_LENGTH(names) ? names[format] : NULL;
}
