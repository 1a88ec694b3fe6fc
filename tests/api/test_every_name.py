"""Each name of the C API runs on each of its chips, on data and in time. Invented ones say what is real."""

import csv
import re

import numpy as np
import pytest
from api.harness import in_gm, launched, loaded, operator_of, plan_for, program_of

import npusim
from npusim.errors import KernelError
from npusim.frontends.python.c_api.rows import C_TYPES
from npusim.frontends.python.c_api.table import OVERLOADS, SECTIONS
from npusim.lang import Kernel
from npusim.launch.on_data import record_on_data
from npusim.platforms import load_platform

MIXED = ("asc_copy_ub2l1", "asc_sync_block", "asc_sync_intra")
CUBE_CALLS = [name for name in OVERLOADS if OVERLOADS[name][0].row.core == "cube" or name.startswith(MIXED)]
PLATFORMS = {2201: "a2", 3510: "950"}
COMPARISON = re.compile(r"asc_(lt|le|gt|ge|eq|ne)(_scalar)?$")
FIXED = {
    **dict.fromkeys(("count", "size", "len_burst", "src_stride", "dst_stride", "offset"), 32),
    **{"pattern": "PAT_H", "kind": "VV_ALL", "pipe": "PIPE_V", "src_pipe": "PIPE_V", "dst_pipe": "PIPE_MTE2"},
    **{"valid_bit": 15, "sizes": [2], "src_strides": [1], "dst_strides": [1], "register": 0, "mode": 0},
    "dtype": "half",
}


def result_dtype(name, dtype):
    if cast := re.match(r"asc_(?:half|float|bfloat16|u?int(?:8|16|32|64))2([a-z0-9]+)", name):
        return "uint8" if cast[1].endswith("x2") else C_TYPES.get(cast[1], cast[1])
    return "float32" if "exp_sub" in name else dtype


def in_loops(core, depth, action):
    if not depth:
        action()
    for _ in core.loop(bool(depth)):
        in_loops(core, depth - 1, action)


def call_on_registers(core, name, form, tile):
    row, parameters = form.row, form.parameters
    dtype = "int16" if "int16" in row.dtypes and "sum" not in name else (*row.dtypes, "half")[0]
    is_store = "store" in name or "scatter" in name
    args = {parameter: FIXED.get(parameter, 1) for parameter in parameters}

    def register(kind):
        if kind != "bool":
            return loaded(core, tile.view(kind))
        mask = core.asc_register("bool")
        core.asc_loadalign(mask, tile.view("uint32"))
        return mask

    for parameter in set(parameters) & {"dst", "dst0", "dst1", "src", "src0", "src1"}:
        args[parameter] = register("bool" if row.family == "masks" else dtype)
    if "dst" in args and row.family != "masks":
        is_mask = COMPARISON.match(name) or (row.when and not row.invented and not is_store)
        args["dst"] = register("bool" if is_mask else result_dtype(name, dtype))
    if is_store and row.when:
        args["src"] = register("bool")
    if is_store or "load" in name or "gather" in name:
        args["dst" if is_store else "src"] = tile.view(dtype)[1024:]
    others = {
        "mask": register("bool"),
        "index": register("uint32" if "datablock" in name else "uint16"),
        "u": core.asc_register("store_unalign"),
    }
    others |= {"kind": 0} if row.invented else {}
    args |= {parameter: value for parameter, value in others.items() if parameter in args}
    in_loops(core, len(args) * ("iter_reg" in name), lambda: getattr(core, name)(*args.values()))
    core.asc_storeunalign_post(tile, others["u"], 0)


def call_on_memory(core, name, form, gm, tile):
    dtype = (*form.row.dtypes, "uint32")[0]
    views = [tile[4096 * number :][:2048].view(dtype) for number in range(8)]
    args = {parameter: FIXED.get(parameter, 1) for parameter in form.parameters}
    special = dict(zip(("dst", "src", "src0", "src1"), views, strict=False))
    special |= {"src_offset": views[4].view("uint32"), "address": gm.view(dtype), "addresses": views}
    special |= {"dst": views[0].view(result_dtype(name, dtype))}
    special |= (
        {"src": gm.view(dtype)} if "gm2ub" in name else {"dst": gm.view(dtype)} if "ub2gm" in name else {}
    )
    special |= {
        "asc_bitsort": {"src1": views[4].view("uint32")},
        "asc_mrgsort4": {"src": views[1:5]},
        "asc_sync_data_barrier": {"kind": "DSB_ALL"},
        "asc_set_ffts_base_addr": {"address": 0},
        "asc_set_scalar_cache_mode": {"l2_cache_mode": core.asc_load_l2_cache_mode.NOTALLOC_KEEP},
        "asc_vf_call": {"function": lambda _: None},
    }.get(form.row.name, {})
    if "5hd" in name:
        special |= {"dst": 0, "src": 2}
        for number in range(4):
            core.asc_set_va_reg(number, [views[number][32 * row :] for row in range(8)])
    args |= {parameter: value for parameter, value in special.items() if parameter in args}
    core.asc_init()
    if name == "asc_sync_wait":
        core.asc_sync_notify(*args.values())
    elif name.endswith("_wait"):
        getattr(core, name.replace("wait", "arrive"))(*args.values())
    getattr(core, name)(*args.values())
    if name == "asc_sync_notify":
        core.asc_sync_wait(*args.values())


@pytest.mark.parametrize("section", SECTIONS, ids=lambda section: section.title)
@pytest.mark.parametrize("arch", PLATFORMS)
def test_every_form_runs(section, arch):
    rows = [id(row) for row in section.rows if arch in row.archs]
    forms = [
        (name, form)
        for name in OVERLOADS
        for form in OVERLOADS[name]
        if id(form.row) in rows and name not in CUBE_CALLS
    ]

    def body(core, gm):
        tile = core.local_tensor("uint8", 32768)
        for name, form in forms:
            core.duplicate(tile.view("uint32"), 0)
            if form.row.in_function:
                core.asc_vf_call(call_on_registers, core, name, form, tile)
            else:
                call_on_memory(core, name, form, gm, tile)

    gm = np.zeros(4096, "u1")
    in_gm(body, PLATFORMS[arch], gm=gm)
    result = npusim.simulate(operator_of(body, gm=gm), platform=PLATFORMS[arch], shape="1", dtype="uint8")
    assert result.duration_us > 0
    warned = {match[1] for line in result.warnings if (match := re.search(r"(\w+): CANN 9.1.0 lacks", line))}
    assert warned == {name for name, form in forms if form.row.invented}


def test_every_name_of_the_release_notes_is_on_every_core(shared):
    with (shared / "hardware/c_api_9_1_names.csv").open(encoding="utf-8") as file:
        groups = {row["name"]: row["group"] for row in csv.DictReader(file)}
    for platform in ("950", "a2", "310p"):
        seen = []
        program_of(lambda core, *_, seen=seen: seen.extend(dir(core)), platform)
        assert set(groups) <= set(seen)
    assert set(CUBE_CALLS) >= {name for name, group in groups.items() if group == "cube"}


def call_on_cube(core, name, form, gm):
    """Both cores of a block come here. Every size and stride is the least that does some work."""
    dtype = "float32" if "l0c2" in name else (*form.row.dtypes, "float16")[0]
    views = {
        space.lower(): core.local_tensor(dtype, 4096, memory=space) for space in ("UB", "L1", "L0A", "L0B")
    }
    views |= {
        "gm": gm.view(dtype),
        "l0c": core.local_tensor("int32" if "s4" in name else "float32", 4096, memory="L0C"),
    }
    args = {parameter: int(bool(ONES.search(parameter))) for parameter in form.parameters}
    special = {
        "c": views["l0c"],
        "a": views["l0a"],
        "b": views["l0b"],
        "size": 64,
        "len_burst": 2,
        "n_dim": 64,
    }
    special |= {"n_size": 16, "pipe": "PIPE_MTE2", "dst": views["l1"]}
    if path := re.match(r"asc_copy_(gm|l1|l0c|ub)2([a-z0-9]+)", name):
        special |= {"src": views[path[1]], "dst": views.get(path[2], 0)}
    args |= {parameter: value for parameter, value in special.items() if parameter in args}
    if core.is_cube:
        core.asc_set_l13d_fmatrix(1 | 16 << 16)
        core.asc_set_l13d_rpt(1 << 16)
        if core.hardware.arch == 3510:
            core.asc_set_gm2l1_nz_para(1 | 1 << 16 | 16 << 32)
    if name.endswith("_wait"):
        getattr(core, name.replace("wait", "arrive"))(**args)
    if form.row.only_core in ("", "cube" if core.is_cube else "vector"):
        getattr(core, name)(**args)


ONES = re.compile(
    r"burst|repeat|step|^[nd]_value|nd_num|stride|extension|filter_[wh]|_size$|height|width|config"
)


@pytest.mark.parametrize("name", CUBE_CALLS)
def test_every_cube_form_runs_and_the_wrong_core_refuses_it(name):
    for form in OVERLOADS[name]:
        for arch in form.row.archs:
            kernel = Kernel(
                lambda core, tiling, gm, form=form: call_on_cube(core, name, form, gm), kind="mix_1_1"
            )
            arrays = {"gm": np.zeros(8192, "u1")}
            run = record_on_data(kernel, plan_for(arrays), load_platform(PLATFORMS[arch]).hardware, arrays)
            assert not run.program.faults
    with pytest.raises(KernelError, match=f"{name}.*(needs the cube unit|mix_1_2|takes)"):
        program_of(
            lambda core, *_: getattr(core, name)(*["PIPE_V", 0][: 2 * ("sync_" in name)]), PLATFORMS[arch]
        )


def on(name, *operands):
    """A function that makes one call. A name of a type stands for a register, and None for a mask."""

    def function(core, a, b, c):
        mask = core.asc_create_mask_b16("PAT_ALL")
        args = [core.asc_register(x) if isinstance(x, str) else mask if x is None else x for x in operands]
        getattr(core, name)(*([a.view(operands[0])] if "store" in name else []), *args)

    return launched(function)


@pytest.mark.parametrize(
    ("body", "real"),
    [
        (on("asc_log", "half", "half", None), "use asc_ln"),
        (on("asc_mul_add", "half", "half", "half", None), "use asc_madd"),
        (on("asc_fma", "half", "half", "half", None), "use asc_mul and then asc_add"),
        (on("asc_sub_scalar", "half", "half", 1, None), "use asc_add_scalar"),
        (on("asc_rcp", "half", "half", None), "use asc_div"),
        (on("asc_rsqrt", "half", "half", None), "use asc_sqrt"),
        (on("asc_shiftleft", "int16", "int16", 1, None), "use asc_shiftleft_scalar"),
        (on("asc_float2float", "float", "float", None), "use asc_rint"),
        (on("asc_float2float_rd", "float", "float", None), "use asc_floor"),
        (on("asc_int322float", "float", "int32", None), "use asc_int322float_rn"),
        (on("asc_create_mask_b32"), "PAT_ALL"),
        (on("asc_mem_bar"), "VST_VLD"),
        (launched(lambda core, *_: core.asc_mem_bar("store_load")), "VST_VLD"),
        (on("asc_reduce_sum", "int16", "int16", None), "use a dst of int32"),
        (on("asc_mul", "int8", "int8", "int8", None), "on int8"),
        (on("asc_mul_scalar", "bfloat16", "bfloat16", 1, None), "on bfloat16"),
        (on("asc_min_scalar", "bfloat16", "bfloat16", 1, None), "on bfloat16"),
        (on("asc_ne", "bool", "bfloat16", "bfloat16", None), "on bfloat16"),
        (on("asc_pair_reduce_sum", "int32", "int32", None), "on int32"),
        (on("asc_arange", "uint32", 0), "on uint32"),
        (on("asc_storealign_pack", "int8", None), "use a uint16 view"),
        (on("asc_storealign_pack", "half", None), "view the register and dst as uint32"),
        (lambda core, *_: core.asc_lock("PIPE_V", 0, "NON_BLOCK"), "use ASC_LOCK_NON_BLOCK"),
        (lambda core, gm, a, *_: core.asc_ndim_copy_gm2ub_sync(a, gm, [1], [1], [1]), "and then asc_sync"),
    ],
)
def test_what_the_vendor_lacks_runs_and_names_what_is_real(body, real):
    (warning,) = program_of(body, "950").warnings
    assert real in warning


@pytest.mark.parametrize(
    ("name", "target", "warnings"),
    [("asc_float2int32_sync", "int32", 1), ("asc_float2half", "half", 0), ("asc_log", "float", 0)],
)
def test_on_ub_only_some_casts_need_a_rounding(name, target, warnings):
    assert (
        len(program_of(lambda core, gm, a, b, c: getattr(core, name)(a.view(target), b, 8)).warnings)
        == warnings
    )
