"""31 frames as an engine has them: a dispatch, a heavy draw, an indirect dispatch and a copy.

`wgpu_frame.py ROUNDS` sets the fragment shader's cost. It writes its picture and its data to
stdout, and the time of a frame to stderr. WGPU_FLAGS=Debug makes wgpu pass its labels to Vulkan.
"""

import os
import struct
import sys
import time
from typing import Any

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

FRAMES, SIDE, GROUPS = 31, 256, 256
BYTES = 4 * 64 * GROUPS
COMPUTE = """
@group(0) @binding(0) var<storage, read_write> x: array<u32>;
@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) i: vec3u) { %s }"""
LIGHTING = """
@vertex fn vs(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
    return vec4f(f32(i & 1u) * 4 - 1, f32(i >> 1u) * 4 - 1, 0, 1);
}
@fragment fn fs(@builtin(position) p: vec4f) -> @location(0) vec4f {
    var v = p.x;
    for (var k = 0; k < %d; k++) { v = sin(v + p.y); }
    return vec4f(v);
}"""


class Scene:
    def __init__(self, rounds: int) -> None:
        self.device = device = wgpu.gpu.request_adapter_sync().request_device_sync()
        self.data = device.create_buffer(size=BYTES, usage="STORAGE|COPY_SRC")
        self.spare = device.create_buffer(size=BYTES, usage="COPY_DST|COPY_SRC")
        self.grid = device.create_buffer_with_data(data=struct.pack("3I", GROUPS, 1, 1),
                                                   usage="INDIRECT")
        self.picture = device.create_texture(size=(SIDE, SIDE, 1), format="rgba8unorm",
                                             usage="RENDER_ATTACHMENT|COPY_SRC")
        self.target = self.picture.create_view()
        self.cull = self.kernel("cull", "x[i.x] += 1u;")
        self.tonemap = self.kernel("tonemap", "x[i.x] *= 3u;")
        module = device.create_shader_module(label="lighting.wgsl", code=LIGHTING % rounds)
        self.lighting = device.create_render_pipeline(
            label="lighting", layout="auto", vertex={"module": module, "entry_point": "vs"},
            fragment={"module": module, "entry_point": "fs", "targets": [{"format": "rgba8unorm"}]},
        )

    def kernel(self, label: str, body: str) -> tuple[Any, Any]:
        module = self.device.create_shader_module(label=f"{label}.wgsl", code=COMPUTE % body)
        pipeline = self.device.create_compute_pipeline(
            label=label, layout="auto", compute={"module": module, "entry_point": "main"}
        )
        return pipeline, self.device.create_bind_group(
            layout=pipeline.get_bind_group_layout(0),
            entries=[{"binding": 0, "resource": {"buffer": self.data}}],
        )

    def frame(self) -> None:
        commands = self.device.create_command_encoder()

        def begin_compute(label: str, kernel: tuple[Any, Any]) -> Any:
            step = commands.begin_compute_pass(label=label)
            step.set_pipeline(kernel[0])
            step.set_bind_group(0, kernel[1])
            return step

        commands.push_debug_group("frame")
        step = begin_compute("cull pass", self.cull)
        step.dispatch_workgroups(GROUPS)
        step.end()
        step = commands.begin_render_pass(label="lighting pass", color_attachments=[
            {"view": self.target, "load_op": "clear", "store_op": "store", "clear_value": (0,) * 4}
        ])
        step.set_pipeline(self.lighting)
        step.draw(3)
        step.end()
        step = begin_compute("post pass", self.tonemap)
        step.dispatch_workgroups_indirect(self.grid, 0)
        step.end()
        commands.copy_buffer_to_buffer(self.data, 0, self.spare, 0, BYTES)
        commands.pop_debug_group()
        self.device.queue.submit([commands.finish()])
        self.device.queue.read_buffer(self.spare, 0, 4)


def main() -> None:
    set_instance_extras(backends=["Vulkan"], flags=[os.environ.get("WGPU_FLAGS", "Default")])
    scene = Scene(int(sys.argv[1]))
    scene.frame()
    started = time.perf_counter()
    for _ in range(FRAMES - 1):
        scene.frame()
    print(f"{(time.perf_counter() - started) / (FRAMES - 1) * 1e3:.1f} ms a frame", file=sys.stderr)

    queue = scene.device.queue
    sys.stdout.buffer.write(queue.read_buffer(scene.spare))
    sys.stdout.buffer.write(queue.read_texture({"texture": scene.picture},
                                               {"bytes_per_row": 4 * SIDE}, (SIDE, SIDE, 1)))


if __name__ == "__main__":
    main()
