#version 450
layout(constant_id = 0) const uint PAINTER = 0;
layout(location = 0) out vec4 color;

void main()
{
    color = vec4(float(PAINTER) / 255);
}
