#version 450
/* One macro tile of C = A B. Each workgroup stages 16 x 16 blocks of A and B in shared memory. */
const uint BLOCK = 16;
layout(local_size_x = BLOCK, local_size_y = BLOCK) in;

layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Tile { uint size, top, left; };

shared float a_block[BLOCK][BLOCK], b_block[BLOCK][BLOCK];

void main()
{
    uvec2 local = gl_LocalInvocationID.xy;
    uint row = top + gl_GlobalInvocationID.y, column = left + gl_GlobalInvocationID.x;
    float sum = 0;

    for (uint start = 0; start < size; start += BLOCK) {
        a_block[local.y][local.x] = a[row * size + start + local.x];
        b_block[local.y][local.x] = b[(start + local.y) * size + column];
        barrier();
        for (uint k = 0; k < BLOCK; k++)
            sum += a_block[local.y][k] * b_block[k][local.x];
        barrier();
    }
    c[row * size + column] = sum;
}
