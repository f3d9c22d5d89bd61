#version 450
layout(binding = 0) buffer Data { uint value; };

void main()
{
    value += 1;
}
