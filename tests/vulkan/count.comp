#version 450
// Counts its own dispatches, so that tests have a truth that no layer had a hand in.
layout(local_size_x = 4) in;
layout(constant_id = 0) const uint KERNEL = 0;
layout(binding = 0) buffer Counts { uint counts[]; };

void main()
{
    // The last workgroup of a plain dispatch. One whose base is 1 has it too, given two or more.
    if (gl_LocalInvocationIndex == 0 && gl_WorkGroupID.x == gl_NumWorkGroups.x - 1)
        atomicAdd(counts[KERNEL], 1);
}
