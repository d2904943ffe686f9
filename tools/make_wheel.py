"""Builds the manylinux wheel, with the libraries that it links and their licences.

`./dev wheel` runs it in the environment that it has made for that. Arguments are Meson's options.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PREFIX = Path(sys.prefix)
SYSROOT = PREFIX / "x86_64-conda-linux-gnu" / "sysroot"
COMMON_LICENCES = Path("/usr/share/common-licenses")

NOTICE = """\
halfulp is under the MIT licence. This wheel also holds the libraries below, in halfulp.libs/, each
under its own licence, whose text is in the folder of its package's name. They were changed only in
their file names and search paths. Each is a shared library, and may be replaced by another build.
This software is based in part on the work of the Independent JPEG Group.
"""


@dataclass
class Package:
    name: str
    version: str
    source: str  # where its source code is to be had
    licences: list[Path]


def run(*command: str | Path, environment: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)
    return done.stdout


def build_environment() -> dict[str, str]:
    environment = {**os.environ, "PATH": f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    if SYSROOT.is_dir():
        # Debian's gcc looks beside itself before it looks in a sysroot.
        old = f"-B{SYSROOT}/usr/lib64 -L{SYSROOT}/usr/lib64 -L{SYSROOT}/lib64"
        environment |= {
            "CFLAGS": f"--sysroot={SYSROOT}",
            "LDFLAGS": f"--sysroot={SYSROOT} {old} -Wl,-rpath-link,{SYSROOT}/lib64 "
            f"-Wl,-rpath,{PREFIX}/lib",
            "PKG_CONFIG_LIBDIR": f"{PREFIX}/lib/pkgconfig",
            "PKG_CONFIG_PATH": "",
        }
    return environment


def conda_package(library: str) -> Package | None:
    for record in (PREFIX / "conda-meta").glob("*.json"):
        about = json.loads(record.read_text(encoding="utf-8"))
        if f"lib/{library}" in about["files"]:
            folder = Path(about["extracted_package_dir"]) / "info" / "licenses"
            source = f"https://anaconda.org/conda-forge/{about['name']}, whose recipe names it"
            files = [path for path in folder.rglob("*") if path.is_file()]
            return Package(about["name"], about["version"], source, files)
    return None


def debian_package(library: str) -> Package | None:
    if not shutil.which("dpkg-query"):
        return None
    owner = run("dpkg-query", "--search", f"*/{library}").split(": ")[0]
    name = owner.split(":")[0]
    fields = "${Version} ${source:Package}=${source:Version}"
    version, source = run("dpkg-query", "-W", "-f", fields, owner).split()
    notice = Path("/usr/share/doc") / name / "copyright"
    cited = re.findall(r"common-licenses/([\w.-]*\w)", notice.read_text(encoding="utf-8"))
    texts = [COMMON_LICENCES / each for each in set(cited) if (COMMON_LICENCES / each).exists()]
    return Package(name, version, f"apt-get source {source}", [notice, *texts])


def add_licences(unpacked: Path) -> None:
    (folder,) = unpacked.glob("*.dist-info/licenses")
    lines = [NOTICE]
    for bundled in sorted((unpacked / "halfulp.libs").iterdir()):
        library = re.sub(r"-[0-9a-f]{8}(?=\.so)", "", bundled.name)  # auditwheel adds a hash
        package = conda_package(library) or debian_package(library)
        if package is None or not package.licences:
            sys.exit(f"the licence of {library} was not found, so it cannot be shipped")
        (folder / package.name).mkdir(exist_ok=True)
        for licence in package.licences:
            shutil.copyfile(licence, folder / package.name / licence.name)
        lines.append(f"{bundled.name}: {package.name} {package.version}. Source: {package.source}")
    # The LGPL is a set of additions to this.
    if (COMMON_LICENCES / "GPL-3").exists():
        shutil.copyfile(COMMON_LICENCES / "GPL-3", folder / "GPL-3")
    (folder / "NOTICE").write_text("\n".join(lines) + "\n", encoding="utf-8")


def only_entry(folder: Path) -> Path:
    (entry,) = folder.iterdir()
    return entry


def main() -> None:
    environment = build_environment()
    python = [sys.executable, "-m"]
    settings = [f"build-dir={PREFIX.parent / 'build'}", *(f"setup-args={x}" for x in sys.argv[1:])]
    with tempfile.TemporaryDirectory() as scratch:
        plain, repaired, unpacked, packed = (Path(scratch, name) for name in "abcd")
        pip = ["pip", "wheel", "--no-deps", "--no-build-isolation"]
        flags = [f"--config-settings={setting}" for setting in settings]
        run(*python, *pip, *flags, "-w", plain, ROOT, environment=environment)
        run(
            *python,
            "auditwheel",
            "repair",
            "-w",
            repaired,
            only_entry(plain),
            environment=environment,
        )
        run(*python, "wheel", "unpack", "-d", unpacked, only_entry(repaired))
        add_licences(only_entry(unpacked))
        packed.mkdir()
        run(*python, "wheel", "pack", "-d", packed, only_entry(unpacked))
        (ROOT / "dist").mkdir(exist_ok=True)
        print(shutil.copy(only_entry(packed), ROOT / "dist"))


if __name__ == "__main__":
    main()
