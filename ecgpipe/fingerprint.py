"""Tell whether two runs use the same code."""

import hashlib
from pathlib import Path

PACKAGE = Path(__file__).parent


def code_fingerprint() -> str:
    digest = hashlib.sha256()
    for name in sorted(source.relative_to(PACKAGE).as_posix() for source in PACKAGE.rglob("*.py")):
        if not name.startswith("_template/"):  # Only a wheel has that folder.
            digest.update(name.encode() + (PACKAGE / name).read_bytes())
    return digest.hexdigest()
