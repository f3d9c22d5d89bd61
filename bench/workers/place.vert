#version 450
// A small triangle, at a place of its own for each draw.
layout(push_constant) uniform Draw { uint number; };
layout(location = 0) out vec2 place;

void main()
{
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    place = fract(float(number) * vec2(0.7548777, 0.5698403)) * 1.9 - 1 + corner * 0.1;
    gl_Position = vec4(place, 0, 1);
}
