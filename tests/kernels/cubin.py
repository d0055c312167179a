"""Compiles a kernel for any card, on a machine that may have none."""

from cuda.pathfinder import find_nvidia_header_directory
from cupy.cuda import nvrtc

from w2v.cuda.compiler import OPTIONS, source_text


def compile_cubin(file, capability, **defines):
    """Machine code for sm_`capability`, and the compiler's report on it. Needs no GPU."""
    options = (
        *OPTIONS,
        f"--gpu-architecture=sm_{capability}",
        f"--include-path={find_nvidia_header_directory('cudart')}",
        "--ptxas-options=--verbose",
        "--ftz=true",  # as CuPy compiles
    )
    program = nvrtc.createProgram(source_text(file, ARCH=capability, **defines), file, (), ())
    try:
        nvrtc.compileProgram(program, options)
        return nvrtc.getCUBIN(program), nvrtc.getProgramLog(program)
    except nvrtc.NVRTCError:
        raise RuntimeError(nvrtc.getProgramLog(program)) from None
    finally:
        nvrtc.destroyProgram(program)
