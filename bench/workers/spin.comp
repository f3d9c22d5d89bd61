#version 450
// Takes a time in proportion to `rounds`.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Values { uint values[]; };
layout(push_constant) uniform Length { uint rounds; };

void main()
{
    uint value = values[gl_GlobalInvocationID.x];
    for (uint i = 0; i < rounds; i++)
        value = (value ^ value >> 7) * 31 + i;
    values[gl_GlobalInvocationID.x] = value;
}
