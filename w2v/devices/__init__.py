"""The one place that chooses between the CPU and a GPU, for one process or for several."""

from w2v.devices.choice import choose_device

__all__ = ["choose_device"]
