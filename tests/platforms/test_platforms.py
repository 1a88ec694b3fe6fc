import csv

import pytest

import npusim
from npusim.platforms import family_names, load_platform, soc_names
from npusim.platforms.parameters import keys

RUN = "run fill_diagonal_v2 --shape 64x64 --dtype float32 --json --platform"


@pytest.mark.parametrize(
    ("name", "soc"),
    [
        (950, "Ascend950PR_9589"),
        ("A2", "Ascend910B1"),
        ("a3", "Ascend910_9382"),
        ("310P", "Ascend310P3"),
        ("Kirin", "KirinX90"),
        ("kirin9030", "Kirin9030"),
        ("ASCEND910b4-1", "Ascend910B4-1"),
        ("910b3", "Ascend910B3"),
    ],
)
def test_names_in_any_case(name, soc):
    assert load_platform(name).soc == soc


def test_every_soc_matches_the_vendors_table(shared):
    rows = list(csv.DictReader((shared / "hardware" / "socs.csv").read_text().splitlines()))
    assert {row["soc"] for row in rows} == {soc for family in family_names() for soc in soc_names(family)}
    columns = {
        "arch": "npu_arch",
        "cores": "get_core_num_aiv",
        "clock_mhz": "freq_mhz",
        "ub.bytes": "get_core_mem_size_ub_bytes",
        "l2.bytes": "l2_size_bytes",
        "hbm.bytes": "memory_size_bytes",
        "features.bfloat16": "bf16",
    }
    for row in rows:
        parameters = load_platform(row["soc"]).parameters
        for key, column in columns.items():
            assert (
                parameters[key].value == int(row[column])
                if row[column]
                else parameters[key].basis == "assumed"
            )


@pytest.mark.parametrize("family", family_names())
def test_every_number_has_its_provenance(family):
    for soc in soc_names(family):
        platform = load_platform(soc)
        for key, parameter in platform.parameters.items():
            assert parameter.source, key
            if parameter.basis in ("fitted", "measured"):
                assert parameter.range, key
            if parameter.source.startswith("["):
                assert parameter.source[1:].partition("]")[0] in platform.sources, key


def test_a_chip_without_timings_claims_no_measurement():
    for name in ("310p", "kirin", "kirin9030"):
        platform = load_platform(name)
        assert platform.confidence == "uncalibrated"
        assert {parameter.basis for parameter in platform.parameters.values()} == {"documented", "assumed"}


def test_a_users_file_extends_a_bundled_one_or_another_file(tmp_path, cli):
    (tmp_path / "base.yaml").write_text("extends: 950\ncores: 4\nl2: {bytes: 1e6}\n")
    (tmp_path / "mine.yaml").write_text(
        "extends: base.yaml\nhbm.bandwidth_gb_s: {value: 900, range: [800, 1000]}\n"
    )
    mine = load_platform(tmp_path / "mine.yaml")
    assert (mine.hardware.cores, mine.hardware.l2.bytes, mine.hardware.hbm.bandwidth_gb_s) == (4, 10**6, 900)
    assert mine.hardware.clock_mhz == 1650
    assert cli(RUN, tmp_path / "mine.yaml").json["tiling"]["cores"] == 4


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    (tmp_path / "p.yaml").write_bytes("# 我的芯片\r\nExtends: A2\r\nCores : 4\r\n".encode(encoding))
    assert load_platform(tmp_path / "p.yaml").hardware.cores == 4


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("extends: a2\nl2: {byte: 4}", ["l2.byte", "did you mean l2.bytes"]),
        ("extends: a2\ncores: many", ["cores", "many"]),
        ("extends: a2\ncores: 1.5", ["cores", "1.5"]),
        ("extends: a2\ncores: 010", ["cores", "010"]),
        ("extends: a2\nclock_mhz: 15:00", ["clock_mhz"]),
        ("extends: a2\nhbm: {latency_ns: 12,5}", ["line 2", "comma"]),
        ("extends: a2\ncores: true", ["cores"]),
        ("extends: a2\nclock_mhz: .nan", ["clock_mhz"]),
        ("extends: a2\nclock_mhz: 1,850", ["clock_mhz", "1,850"]),
        ("extends: a2\ncores: 4\ncores: 5", ["line 3", "duplicate key 'cores'"]),
        ("extends: a2\nl2.bytes: 4\nl2: {bytes: 5}", ["duplicate key 'l2.bytes'"]),
        ("extends: a2\nub: {bytes: -1}", ["ub.bytes", "-1"]),
        ("extends: a2\nl2: 5", ["l2 is a section"]),
        ("extends: a2\nl2.line_bytes: 100", ["l2.line_bytes", "power of two"]),
        ("extends: a2\ncores: {value: 4, range: [5, 6]}", ["cores", "outside its range"]),
        ("extends: a2\ncores: {value: 4, basis: guessed}", ["cores", "documented"]),
        ("extends: p.yaml", ["extends", "cycle"]),
        ("extends: a9", ["extends", "a9"]),
        ("cores: 4", ["missing", "extends"]),
        ("format_version: 2\nextends: a2", ["format_version"]),
        ("", ["key: value"]),
        ("extends: [a2", ["line"]),
        ("cores: !!python/object/apply:os.getpid []", ["line 1"]),
        ("[" * 40, ["nested deeper"]),
        ("[" * 50_000, ["nest"]),
        ("a: &a [*a]", ["contains itself"]),
        ("a0: &a0 [1]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(9)), ["limit"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_is_refused_by_name_and_key(tmp_path, cli, text, words):
    (tmp_path / "p.yaml").write_text(text)
    cli(RUN, tmp_path / "p.yaml").refused("p.yaml", *words)


def test_set_overrides_a_key_and_lowers_the_confidence(cli):
    add = "run add --platform a2 --shape 4096x4096 --dtype fp16 --json"
    plain, slow = cli(add).json, cli(add, "--set", "hbm.bandwidth_gb_s=7e2").json
    assert slow["duration_us"] > 1.8 * plain["duration_us"]
    assert (plain["confidence"], slow["confidence"]) == ("calibrated", "extrapolated")
    cli(add, "--set", "cores=0").refused("cores")
    cli(add, "--set", "cores").refused("KEY=VALUE")
    cli(add, "--set", "clock=1").refused("clock_mhz")


def test_an_override_leaves_the_bundled_platform_alone():
    assert load_platform("a2", {"cores": 2}).digest != load_platform("a2").digest
    assert load_platform("a2").hardware.cores == 48


@pytest.mark.parametrize("name", ["Ascend310B", "Ascend910", "", "nothing.yaml"])
def test_unsupported_chips(name):
    with pytest.raises(npusim.InputError, match=r"choose from|cannot read"):
        load_platform(name)


def test_platforms_lists_and_explains(cli):
    listing, one = cli("platforms").out, cli("platforms 310p").out
    assert all(soc in listing for family in family_names() for soc in soc_names(family))
    assert all(f"{key} = " in one for key in keys())
    assert "borrowed from a2" in one
    assert cli("platforms a2 --json").json["platforms"][0]["parameters"]["cores"]["value"] == 48
