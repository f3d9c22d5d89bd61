#version 450
#extension GL_GOOGLE_include_directive : require
#include "image.glsl"

// The median of the 3x3 neighbourhood, which removes specks and keeps edges.
void main()
{
    int values[9];
    for (int i = 0; i < 9; i++)
        values[i] = neighbour(ivec2(i % 3 - 1, i / 3 - 1));
    for (int i = 0; i < 5; i++) {
        for (int j = i + 1; j < 9; j++) {
            int low = min(values[i], values[j]);
            values[j] = max(values[i], values[j]);
            values[i] = low;
        }
    }
    target[INDEX] = values[4];
}
