#version 450
#extension GL_GOOGLE_include_directive : require
#include "image.glsl"

int slope(ivec2 along)
{
    int sum = 0;
    for (int side = -1; side <= 1; side++) {
        ivec2 across = side * along.yx;
        sum += (2 - abs(side)) * (neighbour(across + along) - neighbour(across - along));
    }
    return sum;
}

void main()
{
    target[INDEX] = abs(slope(ivec2(1, 0))) + abs(slope(ivec2(0, 1)));
}
