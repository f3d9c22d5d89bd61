#version 450
#extension GL_GOOGLE_include_directive : require
#include "image.glsl"

// One direction of a Gaussian blur. The weights add up to 256.
const int weights[9] = {1, 8, 28, 56, 70, 56, 28, 8, 1};

void main()
{
    int sum = 0;
    for (int i = 0; i < 9; i++)
        sum += weights[i] * neighbour((i - 4) * direction);
    target[INDEX] = sum >> 8;
}
