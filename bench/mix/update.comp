#version 450

layout(local_size_x = 256) in;
layout(binding = 0) buffer Words { uint words[]; };
layout(push_constant) uniform Push { uint work, is_compute, mask; };

void main()
{
    uint index = gl_GlobalInvocationID.x;
    if (is_compute != 0) {
        uint value = index;
        for (uint i = 0; i < work; i++)
            value = value * value + index;
        words[index] = value;
    } else {
        for (; index < work; index += gl_NumWorkGroups.x * gl_WorkGroupSize.x)
            words[index & mask]++;
    }
}
