"""A kit for someone who has a device: microbenchmarks, the commands to profile them, and a run file."""

import shlex
from pathlib import Path
from typing import NamedTuple

import yaml

from npusim.errors import InputError
from npusim.files.atomic import write_text
from npusim.platforms import Platform
from npusim.studies.calibration.runs import FORMAT_VERSION

_SOURCES = ("strided_stores.cpp", "ub_stores.cpp", "empty.cpp", "main.asc")
_README = """\
# Calibration kit for {soc}

**No device has run this kit,** and the vendor's compiler has not built it. It follows the vendor's samples
for CANN 9, so expect to adjust the build line in `profile.sh`.

| Kernel | Pins down |
|---|---|
| `strided_stores.cpp` | `dcache.fills_in_flight` and `dcache.clean_all_*`, the least known numbers |
| `ub_stores.cpp` | `scalar.ub_store_cycles` |
| `empty.cpp` | `launch.*` |

1. On the machine with the device, run `sh profile.sh`. It profiles each run into `profiles/`.
2. Bring the folder back. `runs.yaml` reads each time from its `profile`. Or fill in `task_duration` yourself,
   in microseconds, from the Task Duration that `msprof op` prints.
3. Fit, and use the result:

```sh
npusim calibrate runs.yaml --platform {name} --out my_chip.yaml
npusim correlate runs.yaml --platform my_chip.yaml
npusim validate fill_diagonal_v2 --platform my_chip.yaml
```
"""


class _Probe(NamedTuple):
    structure: str
    cores: int
    elements: int = 0
    stride_bytes: int = 0

    @property
    def id(self) -> str:
        return "_".join(map(str, filter(None, self)))

    def run(self, soc: str) -> dict[str, object]:
        sizes = {"count": self.elements, "stride_bytes": self.stride_bytes} if self.elements else {}
        return {
            "id": self.id,
            "soc": soc,
            "use": "calibrate",
            "structure": self.structure,
            "launch": "repeated" if self.structure == "empty" else "profiled",
            "params": {"cores": self.cores, **sizes},
            "profile": f"profiles/{self.id}",
            "measured_us": {"task_duration": None},
        }

    def command(self) -> str:
        warm_up = " --warm-up=10" * (self.structure == "empty")
        return f"msprof op{warm_up} --output=profiles/{self.id} ./probe {' '.join(map(str, self))}"


def _probes(cores: int) -> list[_Probe]:
    """Strides of 9 and 17 lines reach every set of the DCache, and one of 8 KiB reaches only one."""
    probes = [
        *(_Probe("strided_stores", 1, count, 576) for count in (1, 32, 128, 256, 512, 4096, 32768)),
        *(_Probe("strided_stores", 1, count, 8192) for count in (256, 4096)),
        *(_Probe("strided_stores", cores, count, 1088) for count in (200, 4096)),
        *(_Probe("ub_stores", 1, count, stride) for count, stride in ((4, 4), (64, 4), (256, 132))),
        *(_Probe("empty", blocks) for blocks in (1, max(cores // 2, 1), cores, 16 * cores)),
    ]
    return list(dict.fromkeys(probes))


def write_kit(folder: Path, platform: Platform) -> list[str]:
    """Write the kit into a folder that holds none of its files yet, and return their names."""
    probes = _probes(platform.hardware.cores)
    runs = {"format_version": FORMAT_VERSION, "runs": [probe.run(platform.soc) for probe in probes]}
    script = [
        "# Builds the kernels and profiles each run. No device has run this script.",
        'set -e\ncd "$(dirname "$0")"',
        f"bisheng main.asc -o probe --npu-arch=dav-{platform.hardware.arch}",
        *(probe.command() for probe in probes),
    ]
    files = {
        "README.md": _README.format(soc=platform.soc, name=shlex.quote(platform.soc)),
        "profile.sh": "\n".join(script) + "\n",
        "runs.yaml": yaml.safe_dump(runs, sort_keys=False, default_flow_style=None),
        **{name: Path(__file__).with_name(name).read_text(encoding="utf-8") for name in _SOURCES},
    }
    if taken := [name for name in files if (folder / name).exists()]:
        raise InputError(
            f"{folder} already holds {taken[0]}, which may have your work; choose another folder"
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make the folder {folder}: {error.strerror}") from None
    for name, text in files.items():
        write_text(folder / name, text)
    return list(files)
