"""The licence notices of other people's code that a wheel holds, from the system's packages."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

# Libraries that are compiled in, and data that is copied, by a file that their packages own.
BUILT_IN = (
    "boost/version.hpp",
    "fmt/core.h",
    "hwy/highway.h",
    "nlohmann/json.hpp",
    "toml++/toml.h",
    "udunits2.xml",
    "xxhash.h",
)


def output_of(*command: str) -> list[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()


def notices_of(name: str) -> list[Path]:
    """The licence files of the system's package that holds a file of this name."""
    if shutil.which("dpkg-query"):
        owners = {line.split(":")[0] for line in output_of("dpkg-query", "--search", f"*/{name}")}
        files = [Path("/usr/share/doc", owner, "copyright") for owner in owners]
    elif shutil.which("rpm"):
        places = [f"/usr/{folder}/{name}" for folder in ("lib64", "include", "share/udunits")]
        files = [Path(line) for line in output_of("rpm", "-qf", "--licensefiles", *places)]
    else:
        files = []
    return [file for file in files if file.is_file()]


def add_notices(wheel: Path, further: dict[str, Path]) -> None:
    """Adds them to the unpacked wheel. `further` has those that came by pip, under their names."""
    folder = next(wheel.glob("*.dist-info")) / "licenses"
    folder.mkdir(exist_ok=True)
    # auditwheel puts a hash into the name of each library that it copies.
    bundled = [re.sub(r"-[0-9a-f]{8}\.", ".", file.name) for file in wheel.glob("*.libs/*")]
    notices = dict(further)
    for name in (*bundled, *BUILT_IN):
        found = notices_of(name)
        if not found:
            print(f"warning: found no licence notice for {name}", file=sys.stderr)
        for file in found:
            notices[f"{file.parent.name}.{file.name}"] = file
            # Debian keeps the common licences' texts in one place.
            text = file.read_text(errors="replace")
            for common in map(Path, re.findall(r"/usr/share/common-licenses/[\w.-]*\w", text)):
                if common.is_file():
                    notices[common.name] = common
    for name, file in notices.items():
        shutil.copyfile(file, folder / name)
