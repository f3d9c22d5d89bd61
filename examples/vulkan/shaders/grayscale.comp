#version 450
#extension GL_GOOGLE_include_directive : require
#include "image.glsl"

void main()
{
    uvec3 color = (uvec3(source[INDEX]) >> uvec3(0, 8, 16)) & 255;
    target[INDEX] = (77 * color.r + 150 * color.g + 29 * color.b) >> 8;
}
