"""Set gazelab up in its own environment under .venv/, then run the demo or the tests.

    python bootstrap.py demo [STUDY]
    python bootstrap.py test [--extras lab,models] [pytest's options]

It needs only Python and pip.
"""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv" / f"py{sys.version_info.major}{sys.version_info.minor}"
SCRIPTS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("job", choices=["demo", "test"])
    parser.add_argument("--extras", default="", help="more extras to install, such as lab")
    arguments, rest = parser.parse_known_args()
    testing = arguments.job == "test"
    extras = ",".join(filter(None, [arguments.extras, "test" * testing]))

    print(f"Setting up {ENVIRONMENT} ...", flush=True)
    venv.create(ENVIRONMENT, with_pip=True)
    python = str(SCRIPTS / "python")
    install = [python, "-m", "pip", "install", "--quiet", "-e", f".[{extras}]" if extras else "."]
    if failed := subprocess.call(install, cwd=ROOT):
        return failed
    if testing:
        return subprocess.call([python, "-m", "pytest", *rest], cwd=ROOT)
    if failed := subprocess.call([python, "-m", "gazelab", "demo", *rest]):
        return failed
    activate = SCRIPTS / "activate"
    print(f"\nTo have the gazelab command: {'' if os.name == 'nt' else 'source '}{activate}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
