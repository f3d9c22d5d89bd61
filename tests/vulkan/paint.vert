#version 450
// Each three vertices cover the whole target.
void main()
{
    int corner = gl_VertexIndex % 3;
    gl_Position = vec4((corner & 1) * 4 - 1, (corner >> 1) * 4 - 1, 0, 1);
}
