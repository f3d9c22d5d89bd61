"""Two WGSL kernels, in ten submits of two direct dispatches and an indirect one.

Every Vulkan call is wgpu's. WGPU_FLAGS=Debug sets its debug flag, which names the pipelines.
"""

import os
import struct
import sys
from typing import Any

import wgpu
from wgpu.backends.wgpu_native.extras import set_instance_extras

SHADERS = """
@group(0) @binding(0) var<storage, read_write> v: array<u32>;
@compute @workgroup_size(64) fn add_index(@builtin(global_invocation_id) id: vec3u) {
    v[id.x] += id.x;
}
@compute @workgroup_size(64) fn scramble(@builtin(global_invocation_id) id: vec3u) {
    for (var i = 0u; i < 200u; i++) { v[id.x] = v[id.x] * 31u + i; }
}"""


def main() -> None:
    set_instance_extras(backends=["Vulkan"], flags=[os.environ.get("WGPU_FLAGS", "Default")])
    device = wgpu.gpu.request_adapter_sync().request_device_sync()
    module = device.create_shader_module(label="my_module", code=SHADERS)
    use = wgpu.BufferUsage
    data = device.create_buffer(size=4 * 64 * 256, usage=use.STORAGE | use.COPY_SRC)
    grid = device.create_buffer_with_data(data=struct.pack("3I", 128, 1, 1), usage=use.INDIRECT)

    def kernel(entry: str) -> tuple[Any, Any]:
        pipeline = device.create_compute_pipeline(
            label=f"my_{entry}", layout="auto", compute={"module": module, "entry_point": entry}
        )
        return pipeline, device.create_bind_group(
            layout=pipeline.get_bind_group_layout(0),
            entries=[{"binding": 0, "resource": {"buffer": data}}],
        )

    kernels = [kernel("add_index"), kernel("scramble")]
    for _ in range(10):
        encoder = device.create_command_encoder()
        step = encoder.begin_compute_pass(label="my_pass")
        for pipeline, group in kernels:
            step.set_pipeline(pipeline)
            step.set_bind_group(0, group)
            step.dispatch_workgroups(256)
        step.dispatch_workgroups_indirect(grid, 0)
        step.end()
        device.queue.submit([encoder.finish()])
    sys.stdout.buffer.write(device.queue.read_buffer(data))


if __name__ == "__main__":
    main()
