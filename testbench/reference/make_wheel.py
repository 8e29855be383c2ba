"""Packs the Python module and its library as a wheel, which pip installs with no build tools."""

import argparse
import base64
import hashlib
import zipfile
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path, help="NAME-VERSION-TAG.whl")
    parser.add_argument("module", type=Path)
    parser.add_argument("library", type=Path)
    args = parser.parse_args()

    name, version, tag = args.wheel.stem.split("-", 2)
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nRequires-Python: >=3.10\n"
    wheel = f"Wheel-Version: 1.0\nGenerator: heddle\nRoot-Is-Purelib: false\nTag: {tag}\n"
    files = {
        f"{name}/__init__.py": args.module.read_bytes(),
        f"{name}/py.typed": b"",
        f"{name}/{args.library.name}": args.library.read_bytes(),
        f"{info}/METADATA": metadata.encode(),
        f"{info}/WHEEL": wheel.encode(),
    }
    record = ""
    for path, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        record += f"{path},sha256={digest},{len(data)}\n"
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()
    with zipfile.ZipFile(args.wheel, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, data in files.items():
            archive.writestr(path, data)


if __name__ == "__main__":
    main()
