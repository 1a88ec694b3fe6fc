"""An estimate for the copies that turn a view into a contiguous tensor and back."""

from npusim.dtypes import Array
from npusim.platforms import Hardware


def copies_us(view: Array, hardware: Hardware) -> float:
    """Two launches, each of which moves the tensor and the view's lines at the memory's full bandwidth.

    The vendor's copy kernels are not modelled, and a transposing one is likely to be slower than this.
    """
    launch_ns = hardware.launch.start_ns + hardware.launch.finish_ns
    moved_bytes = view.nbytes + _bytes_in_lines(view, hardware.l2.line_bytes)
    return 2 * (launch_ns + moved_bytes / hardware.hbm.bandwidth_gb_s) / 1000


def _bytes_in_lines(view: Array, line_bytes: int) -> int:
    """A gap shorter than a line is moved with the elements around it."""
    run, runs = view.itemsize, 1
    for stride, extent in sorted(zip(map(abs, view.strides), view.shape, strict=True)):
        if runs == 1 and stride < run + line_bytes:
            run += (extent - 1) * stride
        else:
            runs *= extent
    return runs * -(-run // line_bytes) * line_bytes
