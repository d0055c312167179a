"""Turns a `device` setting into the CPU or one GPU, and says why a GPU cannot be used."""

import contextlib
import ctypes
import functools
import os
import re
import sys
import tempfile
import threading
import warnings
from typing import TYPE_CHECKING

from w2v.errors import DeviceError, SettingError

if TYPE_CHECKING:  # the driver is woken before NumPy is imported
    from w2v.base.device import Device

OLDEST_CAPABILITY = 75
OLDEST_CUPY = 14, 2  # before it, a cooperative launch links a library that it cannot find in wheels
KERNEL_CACHE_ROOM = 2**21  # bytes: more than one run's kernels take
NO_GPU_STATUSES = (34, 100)  # from cuInit: the library is a stub; there is no device


def requested_gpu(setting: str) -> int | None:
    """The index of the GPU that `setting` would use, or None for the CPU. Touches no GPU."""
    match = re.fullmatch(r"auto|cpu|cuda(?::(\d{1,4}))?", str(setting))
    if not match:
        raise SettingError(f"device must be auto, cpu, cuda or cuda:N, not {setting!r}")
    return None if setting == "cpu" else int(match[1] or 0)


def choose_device(setting: str) -> "Device":
    """The device for `setting`. `auto` warns when it sees a GPU that it cannot use."""
    from w2v.cpu.device import CPU

    index = requested_gpu(setting)
    try:
        if index is None or (setting == "auto" and not gpu_count()):
            return CPU
        return _open_gpu(index)
    except DeviceError as error:
        if setting != "auto":
            raise
        warnings.warn(f"using the CPU: {error}", stacklevel=2)
        return CPU


def wake_gpu(setting: str) -> None:
    """For a command: start the driver in the background, since imports can overlap that."""
    index = requested_gpu(setting)

    def create_context() -> None:
        driver, handle = _driver(), ctypes.c_int()
        if driver and not driver.cuInit(0) and not driver.cuDeviceGet(ctypes.byref(handle), index):
            driver.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), handle)

    if index is not None:
        # Each queue to the card takes time to open and to close, and w2v has two streams at most.
        os.environ.setdefault("CUDA_DEVICE_MAX_CONNECTIONS", "2")
        threading.Thread(target=create_context).start()


@functools.cache
def _driver() -> ctypes.CDLL | None:
    with contextlib.suppress(OSError):
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    return None


def gpu_count() -> int:
    """Asks the driver, not CuPy, so that a GPU is seen where CuPy is missing."""
    driver, count = _driver(), ctypes.c_int(0)
    if not driver or (status := driver.cuInit(0)) in NO_GPU_STATUSES:
        return 0
    if status := status or driver.cuDeviceGetCount(ctypes.byref(count)):
        raise DeviceError(
            f"the NVIDIA driver does not start (CUDA error {status}). Check nvidia-smi. A process "
            'that was forked after CUDA started cannot use it: start workers with "spawn"'
        )
    return count.value


def _install_command() -> str:
    version = ctypes.c_int(13000)
    if driver := _driver():
        driver.cuDriverGetVersion(ctypes.byref(version))
    extra = "cuda13" if version.value >= 13000 else "cuda12"
    return f'pip install ".[{extra}]" in the w2v checkout'


def ensure_kernel_cache() -> None:
    """CuPy stops at a cache that it cannot write to, and cannot be imported with no cache folder.
    Many containers have no home, and many homes are full."""
    folder = os.environ.get("CUPY_CACHE_DIR", os.path.expanduser("~/.cupy/kernel_cache"))
    try:
        os.makedirs(folder, exist_ok=True)
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(bytes(KERNEL_CACHE_ROOM))
    except OSError:
        os.environ |= {"CUPY_CACHE_DIR": os.path.dirname(__file__), "CUPY_CACHE_IN_MEMORY": "1"}


@functools.cache  # asking for a card's properties takes longer than inferring a vector
def _open_gpu(index: int) -> "Device":
    count = gpu_count()
    if not count:
        raise DeviceError(
            "no NVIDIA GPU was found. Use device cpu, or install the NVIDIA driver and run "
            + _install_command()
        )
    if index >= count:
        raise DeviceError(f"there is no device cuda:{index}; the last one is cuda:{count - 1}")
    try:
        ensure_kernel_cache()
        import cupy

        if tuple(map(int, re.findall(r"\d+", cupy.__version__)[:2])) < OLDEST_CUPY:
            oldest = ".".join(map(str, OLDEST_CUPY))
            raise ImportError(f"it is {cupy.__version__}, and w2v needs {oldest} or later")
        properties = cupy.cuda.runtime.getDeviceProperties(index)
        cupy.cuda.nvrtc.getVersion()
    except (ImportError, RuntimeError, OSError) as error:
        cause = str(error).strip("=\n ").partition("\n")[0]  # CuPy frames its message with =
        raise DeviceError(
            f"there is a GPU, but CuPy does not work ({cause}). Run {_install_command()}"
        ) from error
    name, capability = properties["name"].decode(), 10 * properties["major"] + properties["minor"]
    if capability < OLDEST_CAPABILITY:
        raise DeviceError(f"{name} is sm_{capability}; w2v needs sm_{OLDEST_CAPABILITY} or later")
    from w2v.cuda.device import Gpu

    return Gpu(index, name)
