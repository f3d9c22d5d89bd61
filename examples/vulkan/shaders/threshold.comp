#version 450
#extension GL_GOOGLE_include_directive : require
#include "image.glsl"

void main()
{
    target[INDEX] = source[INDEX] > 200 ? 1 : 0;
}
