"""The kernels behind the published runs, by the `structure` name that a run file gives them.

They keep the flags of the originals, some of which race on purpose. Their attributes are a run's `params`.
"""

from npusim.kernels.microbenchmarks import add, gelu, probes, queued, reads, scalar, writes

STRUCTURES = {
    operator.name: operator
    for operator in (
        add.ADD_TILED,
        add.ADD_ON_SCALAR_UNIT,
        add.ADD_REPEAT,
        gelu.GELU,
        reads.READ_2D,
        reads.READ_SHARED,
        queued.FUSED_MUL_ADD_N,
        queued.ROW_SCAN,
        scalar.GM_STORE_STREAM,
        scalar.DIAG_GATHER,
        scalar.UB_SCALAR_INTERLEAVE,
        scalar.HISTOGRAM_SCALAR,
        probes.STRIDED_STORES,
        probes.UB_STORES,
        writes.ZERO_FILL,
        writes.EMPTY,
    )
}
