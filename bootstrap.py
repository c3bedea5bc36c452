"""Install gazelab in an environment of its own under .venv/, then run the demo or the tests.

    python bootstrap.py install [--extras lab,models,events]
    python bootstrap.py demo [STUDY]
    python bootstrap.py test [pytest's options]

It needs only Python and pip.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
OLDEST_PYTHON = (3, 10)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("job", choices=["install", "demo", "test"])
    parser.add_argument("--extras", default="", help="more extras to install, such as lab")
    arguments, rest = parser.parse_known_args()
    if rest and arguments.job == "install":
        parser.error(f"found {rest[0]}. Name extras like this: --extras lab,models")
    if sys.version_info < OLDEST_PYTHON:
        parser.error(f"this is Python {sys.version.split()[0]}. Use Python 3.10 to 3.13.")
    testing = arguments.job == "test"
    environment = ROOT / ".venv" / f"py3{sys.version_info.minor}{'-test' * testing}"
    scripts = environment / ("Scripts" if os.name == "nt" else "bin")
    python = scripts / "python"

    print(f"Setting up {environment} ...", flush=True)
    if not any(scripts.glob("pip*")):  # Windows cannot remake an environment that is in use.
        subprocess.check_call([sys.executable, "-m", "venv", environment])
    extras = ",".join(filter(None, [arguments.extras, "test" * testing]))
    # Only the tests get an editable install, which fails in a script that lies beside the clone.
    project = ["-e"] * testing + [f".[{extras}]" if extras else "."]
    subprocess.check_call([python, "-m", "pip", "install", "--quiet", *project], cwd=ROOT)
    if testing:
        return subprocess.call([python, "-m", "pytest", *rest], cwd=ROOT)
    if arguments.job == "demo":
        subprocess.check_call([scripts / "gazelab", "demo", *rest])
    activate = scripts.relative_to(ROOT) / "activate"
    command = activate if os.name == "nt" else f"source {activate}"
    print(f"\nTo have the gazelab command, run this in {ROOT}:\n  {command}")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as error:  # The command has said what went wrong.
        sys.exit(error.returncode)
    except KeyboardInterrupt:
        sys.exit(130)
