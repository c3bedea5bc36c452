"""Renew the generated files."""

from tools.reference import ROOT, generated

for name, text in generated().items():
    (ROOT / name).write_text(text, encoding="utf-8", newline="\n")
    print(name)
