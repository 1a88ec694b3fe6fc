"""C = A x B on the cube cores, for row-major operands and any M, N and K: `--shape "MxK;KxN"`.

M is cut into `l2_split` bands, and each band into blocks of `core_m` x `core_n`, which are dealt to the
`cores` in `block_order`. A core walks a block in `tile_order`, in tiles of `base_m` x `base_n` and steps of
`base_k`. One copy into L1 brings `step_ka` or `step_kb` steps, and one of MX scales serves `scale_step` such
copies. An attribute of 0 is chosen to suit the shape and the chip.
"""

from npusim.kernels.matmul.kernel import load_only, tiled
from npusim.kernels.matmul.reference import reference
from npusim.kernels.matmul.tiling import ATTRIBUTES, RANGES, plan
from npusim.lang import Kernel, Operator

OPERATOR = Operator(
    "matmul",
    plan,
    {
        "tiled": Kernel(tiled, kind="cube"),
        "load_only": Kernel(load_only, kind="cube", serves=lambda call: bool(call.attrs["load_only"])),
    },
    attributes=ATTRIBUTES,
    reference=reference,
    ranges=RANGES,
    rtol=2**-7,  # one step of bfloat16, the coarsest out_dtype: the order of a sum can tip its rounding
    atol=2e-3,
)
