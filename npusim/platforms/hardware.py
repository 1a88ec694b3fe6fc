"""The numbers that describe a chip. A field's path here is its dotted key in YAML and in `--set`."""

from typing import Annotated

from msgspec import Meta, Struct

Count = Annotated[int, Meta(ge=1, le=4096)]
CountOrNone = Annotated[int, Meta(ge=0, le=4096)]
Size = Annotated[int, Meta(ge=0, le=2**48)]
LocalSize = Annotated[int, Meta(ge=64, le=2**26)]
LineSize = Annotated[int, Meta(ge=16, le=2**16)]
Time = Annotated[float, Meta(ge=0, le=1e9)]
Rate = Annotated[float, Meta(ge=1e-3, le=1e9)]
Share = Annotated[float, Meta(ge=1e-3, le=1)]
Factor = Annotated[float, Meta(ge=1, le=4096)]


def _doc(text: str) -> Meta:
    return Meta(description=text)


class Features(Struct, frozen=True):
    bfloat16: Annotated[bool, _doc("The chip has bfloat16")]
    byte_copy: Annotated[bool, _doc("Copies of any byte length exist (DataCopyPad)")]
    vector_registers: Annotated[bool, _doc("Vector work runs in register functions, in order")]
    shared_line_writes: Annotated[bool, _doc("Two cores may safely copy into parts of one L2 line")]


class Ub(Struct, frozen=True):
    bytes: Annotated[LocalSize, _doc("Unified Buffer size, as tiling code sees it")]
    hidden_bytes: Annotated[Size, _doc("Physical UB beyond `ub.bytes`")]
    scratch_bytes: Annotated[Size, _doc("The top of the physical UB that the vendor's library keeps")]
    bank_groups: Annotated[CountOrNone, _doc("Bank groups, 32 B apart; 0 turns conflicts off")]
    bank_span_bytes: Annotated[LocalSize, _doc("Address range that one bank of each group serves")]
    read_write_conflict_cycles: Annotated[Time, _doc("Added to a repeat that reads and writes one bank")]
    register_groups: Annotated[CountOrNone, _doc("Bank groups in which a register's strided blocks collide")]

    @property
    def physical_bytes(self) -> int:
        return self.bytes + self.hidden_bytes


class Launch(Struct, frozen=True):
    start_ns: Annotated[Time, _doc("From dispatch to the first core's first instruction")]
    per_core_ns: Annotated[Time, _doc("Each further core starts this much later")]
    finish_ns: Annotated[Time, _doc("From the last core's end to the completion report")]
    tiling_ns: Annotated[Time, _doc("Scalar work to unpack the tiling data after its copy")]
    fetch_ns: Annotated[Time, _doc("Waiting for code that L2 or the core does not hold; in no pipe's time")]
    cold_ns: Annotated[Time, _doc("Scalar time that a core's first run of the code adds")]
    first_ns: Annotated[Time, _doc("What the first launch of a process adds")]
    queues_ns: Annotated[Time, _doc("Scalar work to set up a pipe object and its queues")]
    block_ns: Annotated[Time, _doc("From one block's end to the start of the next on that core")]


class Scalar(Struct, frozen=True):
    dispatch_cycles: Annotated[Rate, _doc("To hand one instruction to a pipe")]
    queue_call_cycles: Annotated[Time, _doc("Bookkeeping in one queue call, such as enque")]
    count_cycles: Annotated[Time, _doc("To set and reset the mask for a vector call with a run-time count")]
    op_cycles: Annotated[Time, _doc("One integer operation, unless it hides behind a load or store")]
    multiply_cycles: Annotated[Time, _doc("One integer multiply, likewise")]
    float_cycles: Annotated[Time, _doc("One float operation or conversion, or the first use of a load")]
    branch_cycles: Annotated[Time, _doc("One conditional branch, other than a counted loop's")]
    stack_cycles: Annotated[Time, _doc("One load or store on the stack")]
    divide_cycles: Annotated[Time, _doc("One division")]
    ub_load_cycles: Annotated[Time, _doc("To issue one load from UB")]
    ub_load_wait_cycles: Annotated[Time, _doc("Until a UB load's value can be used; adjacent loads share it")]
    ub_store_cycles: Annotated[Time, _doc("One store to UB, with its share of the loop")]
    in_place_cycles: Annotated[Time, _doc("Added to each element that a loop stores back to its UB buffer")]
    gm_access_cycles: Annotated[Rate, _doc("One GM load or store that the DCache takes at once")]


class Sync(Struct, frozen=True):
    flag_cycles: Annotated[Time, _doc("From a flag's set to the release of its wait")]
    cross_core_ns: Annotated[Time, _doc("From the last core's arrival to the release of all")]
    event_ids: Annotated[Count, _doc("Flags for each ordered pair of pipes")]
    mutex_ids: Annotated[CountOrNone, _doc("Hardware mutexes")]


class DCache(Struct, frozen=True):
    bytes: Annotated[LocalSize, _doc("Effective size of the scalar data cache")]
    line_bytes: Annotated[LineSize, _doc("Its line")]
    ways: Annotated[Count, _doc("Lines in each of its sets")]
    miss_ns: Annotated[Time, _doc("To fill a line from L2")]
    fills_in_flight: Annotated[Factor, _doc("Mean number of line fills that posted stores keep in flight")]
    loads_in_flight: Annotated[Factor, _doc("The same for loads that follow each other before any is used")]
    preloads_in_flight: Annotated[Factor, _doc("The same for preloads")]
    clean_line_ns: Annotated[Time, _doc("A single-line clean of a dirty line")]
    clean_all_ns: Annotated[Time, _doc("A whole-cache clean with nothing dirty")]
    clean_all_line_ns: Annotated[Time, _doc("Each dirty line in a whole-cache clean")]


class Mte(Struct, frozen=True):
    align_bytes: Annotated[LineSize, _doc("GM alignment at which a copy reaches its full rate")]
    misaligned_rate: Annotated[Share, _doc("Share of a core's rate that a misaligned copy reaches")]
    run_ahead_ns: Annotated[Time, _doc("How far a pipe's requests may run ahead of memory")]
    burst_cycles: Annotated[Time, _doc("Least time for one burst of a copy")]
    bursts_in_flight: Annotated[Factor, _doc("Bursts of one copy that can wait for memory at once")]
    bytes_in_flight: Annotated[Rate, _doc("Bytes of a core's reads that can wait for memory at once")]
    set_hold_ns: Annotated[Time, _doc("Longest that a flag's set keeps a copy from overlapping earlier ones")]
    expand_cycles: Annotated[Time, _doc("Least time for one burst of an N-dimensional copy")]


class MtePipe(Struct, frozen=True):
    queue_depth: Annotated[Count, _doc("Instructions that may wait in the pipe's queue")]
    latency_ns: Annotated[Time, _doc("Latency of a copy that L2 serves")]
    bytes_per_cycle: Annotated[Rate, _doc("One core's streaming rate")]
    issue_cycles: Annotated[Rate, _doc("Least time between the starts of two copies")]


class RepeatCycles(Struct, frozen=True):
    simple: Annotated[Time, _doc("256 B of floating-point add, multiply, compare, select or move")]
    integer: Annotated[Time, _doc("256 B of integer arithmetic")]
    integer_divide: Annotated[Time, _doc("256 B of integer division")]
    multiply_add: Annotated[Time, _doc("256 B of multiply-accumulate")]
    slow16: Annotated[Time, _doc("256 B of 16-bit exp, log, sqrt or divide")]
    slow32: Annotated[Time, _doc("256 B of 32-bit exp, log, sqrt or divide")]
    cast: Annotated[Time, _doc("256 B, in the wider type, of a cast")]
    reduce: Annotated[Time, _doc("256 B of a reduction")]
    gather: Annotated[Time, _doc("256 B of an element gather")]
    sort: Annotated[Time, _doc("32 records of a sort or merge")]


class Vector(Struct, frozen=True):
    queue_depth: Annotated[Count, _doc("Instructions that may wait in the pipe's queue")]
    startup_cycles: Annotated[Time, _doc("Fixed cost of an instruction or vector function")]
    issue_width: Annotated[Factor, _doc("Operations of one vector function that run side by side")]
    ub_access_cycles: Annotated[Time, _doc("Least time for each 256 B operand loaded or stored")]
    loop_cycles: Annotated[Time, _doc("Start-up of a vector function's loop of dependent operations")]
    dependent_cycles: Annotated[Time, _doc("From one register operation to another that needs its result")]
    window_ops: Annotated[Factor, _doc("Register operations, of successive trips, that can be under way")]
    repeat_cycles: RepeatCycles


class LoadRates(Struct, frozen=True):
    l0a: Annotated[Rate, _doc("From L1 to L0A")]
    l0b: Annotated[Rate, _doc("From L1 to L0B")]
    l0b_squares: Annotated[Rate, _doc("The same, transposing square by square")]
    side: Annotated[Rate, _doc("From L1 to the MX scales, the bias table or the fixpipe's buffer")]
    ub: Annotated[Rate, _doc("Between L1 and UB")]


class Mte1(Struct, frozen=True):
    queue_depth: Annotated[Count, _doc("Instructions that may wait in the pipe's queue")]
    issue_cycles: Annotated[Time, _doc("Added to each load")]
    latency_cycles: Annotated[Time, _doc("Until a copy inside the core lands; the next overlaps it")]
    bytes_per_cycle: LoadRates


class ProductRates(Struct, frozen=True):
    of_4: Annotated[Rate, _doc("Elements along K for one 16 x 16 fractal of C, of 4-bit types")]
    of_8: Annotated[Rate, _doc("The same of 8-bit types")]
    of_16: Annotated[Rate, _doc("The same of 16-bit types")]
    of_32: Annotated[Rate, _doc("The same of float32")]
    of_hf32: Annotated[Rate, _doc("The same of float32 in HF32 mode")]


class Mac(Struct, frozen=True):
    queue_depth: Annotated[Count, _doc("Instructions that may wait in the pipe's queue")]
    issue_cycles: Annotated[Time, _doc("Added to each mmad")]
    latency_cycles: Annotated[Time, _doc("Until an mmad's result lands; the next overlaps it")]
    k_per_cycle: ProductRates


class Fix(MtePipe, frozen=True):
    local_bytes_per_cycle: Annotated[Rate, _doc("From L0C to L1, or to each UB")]
    elements_per_cycle: Annotated[Rate, _doc("The most results that it converts, for each destination")]


class Cube(Struct, frozen=True):
    l1_bytes: Annotated[LocalSize, _doc("A cube core's L1")]
    l0_bytes: Annotated[LocalSize, _doc("Each of L0A and L0B")]
    l0c_bytes: Annotated[LocalSize, _doc("L0C")]
    bias_bytes: Annotated[LocalSize, _doc("The bias table")]
    quant_bytes: Annotated[LocalSize, _doc("The fixpipe's buffer of quantisation parameters")]
    slope_bytes: Annotated[LocalSize, _doc("The fixpipe's buffer of ReLU slopes")]
    scale_bytes: Annotated[Size, _doc("The MX scales of each of L0A and L0B")]
    requests_in_flight: Annotated[Factor, _doc("Reads of one L2 fill each that can wait at once")]
    l2_read_ratio: Annotated[Rate, _doc("L2's read bandwidth for cube cores over that for vector cores")]
    row_cycles: Annotated[Time, _doc("The least for each row of a copy to or from GM")]
    free_readers: Annotated[Count, _doc("Cores that can read the same addresses in step at no cost")]
    turn_ns: Annotated[Time, _doc("A copy's time for each further core that does")]
    l1_write_conflict: Annotated[Time, _doc("The share that a write to L1 grows by if reads share its bank")]
    l1_read_conflict: Annotated[Time, _doc("The same for a read, if writes do")]
    mte2: MtePipe
    mte1: Mte1
    mac: Mac
    fix: Fix


class L2(Struct, frozen=True):
    bytes: Annotated[Size, _doc("L2 size; 0 for a chip without one")]
    line_bytes: Annotated[LineSize, _doc("The line in which traffic, hits and misses are counted")]
    fill_bytes: Annotated[LineSize, _doc("What a miss brings in, and an eviction writes back")]
    usable_fraction: Annotated[Share, _doc("Share of L2 that fills before evictions start")]
    read_bandwidth_gb_s: Annotated[Rate, _doc("Read bandwidth for all cores together")]
    write_bandwidth_gb_s: Annotated[Rate, _doc("Write bandwidth for all cores together")]
    write_queue_share: Annotated[Share, _doc("Share of the memory queue that a write into L2 waits for")]
    turn_bytes: Annotated[LineSize, _doc("Aligned range of GM in which cores are served in turn")]
    turn_ns: Annotated[Time, _doc("One core's turn at such a range, to read or write")]
    atomic_turn_ns: Annotated[Time, _doc("One core's turn at a fill-sized range, for an atomic")]
    partial_write_fills: Annotated[
        float,
        Meta(ge=0, le=1),
        _doc("Share of a fill that a missing write burst shorter than a line fetches"),
    ]

    @property
    def unit_bytes(self) -> int:
        """What L2 holds or lacks as one: a fill, but never less than a line."""
        return max(self.fill_bytes, self.line_bytes)


class Hbm(Struct, frozen=True):
    bytes: Annotated[Size, _doc("Device memory")]
    bandwidth_gb_s: Annotated[Rate, _doc("Read bandwidth with a deep queue, for all cores together")]
    latency_ns: Annotated[Time, _doc("What an L2 miss adds to a latency")]
    write_cost: Annotated[Factor, _doc("Time for a byte written over that for a byte read")]
    bank_cycle_ns: Annotated[Time, _doc("A queue this short loses a third of the bandwidth to busy banks")]
    split_burst_fills: Annotated[Time, _doc("Extra fills for a burst that starts inside an L2 line")]


class Hardware(Struct, frozen=True):
    """Everything that the timing model may know about a chip."""

    arch: Annotated[int, _doc("The vendor's architecture number")]
    cores: Annotated[Count, _doc("Vector cores, as tiling code sees them")]
    clock_mhz: Annotated[float, Meta(ge=1, le=100_000), _doc("Core clock")]
    features: Features
    ub: Ub
    launch: Launch
    scalar: Scalar
    sync: Sync
    dcache: DCache
    mte: Mte
    mte2: MtePipe
    mte3: MtePipe
    vector: Vector
    cube: Cube
    l2: L2
    hbm: Hbm

    @property
    def cube_cores(self) -> int:
        """An AI Core has one for two vector cores."""
        return max(self.cores // 2, 1)
