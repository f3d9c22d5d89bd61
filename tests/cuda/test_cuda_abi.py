"""ktrace's declarations of the driver's ABI, and the tests' own, against the toolkit's."""

import re
import shutil
import subprocess

import cuda_harness as cuda
import harness
import pytest

INCLUDE = cuda.TOOLKIT / "include"
PTXAS = cuda.TOOLKIT / "bin" / "ptxas"
KTRACE_HEADER = harness.ROOT / "src" / "backend" / "cuda" / "abi.h"
API = harness.ROOT / "tests" / "cuda" / "api"
# With this, cuda.h declares each function by its own symbol, older revisions too.
REAL = "#define __CUDA_API_VERSION_INTERNAL\n#include <cuda.h>\n#include <cudaTypedefs.h>\n"
PROFILER_API = 'extern "C" CUresult cuProfilerStart(), cuProfilerStop();\n'
# Only padding in our declarations.
FILLERS = {"alignment", "rest"}

needs_toolkit = pytest.mark.skipif(
    not (INCLUDE / "cuda.h").exists() or not shutil.which("g++"),
    reason=f"needs g++ and {INCLUDE}/cuda.h",
)


def output_of(source, folder):
    program = folder / "program"
    compiler = ["g++", "-std=c++17", "-w", f"-I{INCLUDE}", "-x", "c++", "-", "-o", program]
    built = subprocess.run(compiler, input=source, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    return harness.run([program], folder, profiled=False).stdout.splitlines()


def members(tokens):
    """The paths of the members up to the closing brace, which it takes off the tokens."""
    paths, inner, last = [], [], None
    while (token := tokens.pop(0)) != "}":
        if token == "{":
            inner, last = members(tokens), None
        elif token in ",;":
            paths += [last] + [f"{last}.{path}" for path in inner] if last else inner
            inner = inner if token == "," else []
        else:
            last = token
    return paths


def layout_program(header):
    """Prints each constant, size and offset that the header declares."""
    text = re.sub(r"/\*.*?\*/|\[\d+\]", "", header.read_text(), flags=re.S)
    values = re.findall(r"\b(CU\w+) = ", text) + re.findall(r"#define (CU_\w+)", text)
    values += [f"sizeof({name})" for name in re.findall(r"^typedef .*\b(CU\w+);", text, re.M)]
    for start in re.finditer(r"^typedef (struct|union) \{", text, re.M):
        tokens = re.findall(r"\w+|[{},;]", text[start.end():])
        paths = members(tokens)
        name = tokens[0]
        values += [f"sizeof({name})", f"alignof({name})"]
        named = [path for path in paths if path.split(".")[-1] not in FILLERS]
        values += [f"offsetof({name}, {path})" for path in named]
    lines = "".join(f'printf("{value} %zu\\n", (size_t)({value}));\n' for value in values)
    return f"#include <stddef.h>\n#include <stdio.h>\nint main() {{\n{lines}}}\n"


@needs_toolkit
@pytest.mark.parametrize("header", [KTRACE_HEADER, API / "types.h"], ids=["ktrace", "tests"])
def test_constants_and_layouts_match_cuda_h(header, tmp_path):
    program = layout_program(header)
    ours = output_of(f'#include "{header}"\n{program}', tmp_path)
    assert len(ours) > 80
    assert ours == output_of(f"#include <cuda.h>\n{program}", tmp_path)


# ktrace passes enumerations as int and what it does not read as void, so this compares only how
# each parameter is passed, and the size of what a typed pointer points to.
SAME_CALL = """
#include <stdio.h>
#include <type_traits>
template <class A, class B> constexpr bool alike() {
    using P = std::remove_cv_t<std::remove_pointer_t<A>>;
    using Q = std::remove_cv_t<std::remove_pointer_t<B>>;
    if constexpr (std::is_same_v<A, B>) return true;
    else if constexpr (std::is_pointer_v<A> != std::is_pointer_v<B>) return false;
    else if constexpr (std::is_void_v<P>) return true;
    else if constexpr (std::is_same_v<P, CUDA_KERNEL_NODE_PARAMS>) return sizeof(P) >= sizeof(Q);
    else return sizeof(P) == sizeof(Q) &&
                std::is_floating_point_v<P> == std::is_floating_point_v<Q>;
}
template <class... A, class... B> bool same_call(CUresult (*)(A...), CUresult (*)(B...)) {
    return (alike<A, B>() && ...);
}
#define X(name, parameters) \\
    printf(#name " %d\\n", same_call((CUresult(*) parameters)0, (decltype(&name))0));
"""


@needs_toolkit
def test_ktraces_prototypes_match_cuda_h(tmp_path):
    text = KTRACE_HEADER.read_text()
    macros = text[text.index("#define KT_"):]
    # The twins of per-thread streams share their function's prototype.
    macros = re.sub(r"_pt(sz|ds)\b", "", macros)
    main = "int main() { KT_DRIVER_FUNCTIONS(X) }"
    lines = output_of(REAL + PROFILER_API + macros + SAME_CALL + main, tmp_path)
    assert len(lines) > 80
    assert [line for line in lines if not line.endswith(" 1")] == []


@needs_toolkit
@pytest.mark.parametrize(
    "header, table, first_columns",
    [("abi_commands.h", "KT_STREAM_COMMANDS", "name, suffix, stream, holds_queue"),
     ("abi_copies.h", "KT_COPY_COMMANDS", "name, suffix, stream")],
)
def test_ktraces_stream_commands_match_cuda_h(header, table, first_columns, tmp_path):
    text = KTRACE_HEADER.with_name(header).read_text()
    macros = text[text.index("#define KT_"):]
    main = f"""
        #define COMMAND({first_columns}, parameters, ...) X(name, parameters)
        int main() {{ {table}(COMMAND) }}"""
    lines = output_of(REAL + macros + SAME_CALL + main, tmp_path)
    assert len(lines) > 15
    assert [line for line in lines if not line.endswith(" 1")] == []

    cuda_h = (INCLUDE / "cuda.h").read_text()
    for name, suffix, parameters, arguments in re.findall(
        r"X\((cu\w+), (_\w+), [^(]*\(([^)]*)\),[\s\\]*\(([^)]*)\)", macros
    ):
        per_thread_form = rf"__CUDA_API{suffix.upper()}\({name}(_v2)?\)|{name}{suffix}\("
        assert re.search(per_thread_form, cuda_h), name
        assert re.findall(r"(\w+)(?:,|$)", parameters) == re.findall(r"\w+", arguments)


@needs_toolkit
def test_the_fake_drivers_prototypes_and_versions_match_the_toolkit(tmp_path):
    source = f"""{REAL}
        #include <stdio.h>
        #include <type_traits>
        typedef CUresult (*PFN_cuProfilerStart_v4000)(), (*PFN_cuProfilerStop_v4000)();
        #define FUNCTION(name, revision, version, parameters) printf(#name #revision " %d\\n", \\
            std::is_same_v<PFN_##name##_v##version, CUresult(*) parameters>);
        #define STREAMED(name, revision, version, suffix, parameters) \\
            FUNCTION(name, revision, version, parameters)
        int main() {{
        #include "{API / "functions.inc"}"
        }}"""
    lines = output_of(source, tmp_path)
    assert len(lines) > 80
    assert [line for line in lines if not line.endswith(" 1")] == []


@pytest.mark.skipif(not PTXAS.exists(), reason=f"needs {PTXAS}")
def test_the_test_kernels_assemble_and_keep_their_arrays(tmp_path):
    cuda.run_once("write_ptx", tmp_path, profiled=False)
    said = {
        name: harness.run([PTXAS, "-v", "-arch=sm_90", name], tmp_path, profiled=False).stderr
        for name in ("plain", "hungry", "dependent", "early")
    }
    assert "32768 bytes stack frame" in said["hungry"] and "8192 bytes smem" in said["hungry"]


@pytest.mark.skipif(not PTXAS.exists(), reason=f"needs {PTXAS}")
def test_ktraces_own_kernels_assemble(tmp_path):
    texts = re.findall(rb"\.version \d[^\0]*ktrace_gate[^\0]*", harness.LIBRARY.read_bytes())
    assert len(texts) == 2
    for text in texts:
        (tmp_path / "stamps.ptx").write_bytes(text)
        for gpu in ["sm_90", "sm_100"] + ["sm_75"] * (b"sm_90" not in text):
            command = [PTXAS, "-v", f"-arch={gpu}", "stamps.ptx"]
            said = harness.run(command, tmp_path, profiled=False).stderr
            # Local memory that has to grow would make a launch wait.
            assert said.count(" 0 bytes stack frame") == text.count(b".entry")
