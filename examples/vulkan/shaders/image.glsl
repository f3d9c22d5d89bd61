// What every stage shares: one invocation a pixel, one image in and one out.
layout(local_size_x = 16, local_size_y = 16) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) buffer Target { uint target[]; };
layout(push_constant) uniform Image { ivec2 size; ivec2 direction; };

#define HERE ivec2(gl_GlobalInvocationID.xy)
#define INDEX (HERE.y * size.x + HERE.x)

// The pixel at this offset, with the border repeated.
int neighbour(ivec2 offset)
{
    ivec2 at = clamp(HERE + offset, ivec2(0), size - 1);
    return int(source[at.y * size.x + at.x]);
}
