"""`python -m gazelab` is the `gazelab` command."""

from gazelab.cli import main

if __name__ == "__main__":
    main(prog_name="gazelab")
