"""How large a study's report is, and how long headless Chromium takes to show it.

    python -m benchmarks.open_report STUDY [--screenshot FILE] [--address '#scenes']

Analyse the study first. Each time is the median of three loads, from the navigation on: until the
first screen is painted, and until the page is ready, with its first scene's maps drawn.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from tests.report import chromium

_TIMES_MS = """
const done = arguments[0], check = () => {
  const [paint] = performance.getEntriesByName("first-contentful-paint");
  if (paint && document.getElementById("scenes").ariaBusy === "false") done([paint.startTime, performance.now()]);
  else setTimeout(check, 5);
};
check();
"""  # noqa: E501


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--screenshot")
    parser.add_argument("--address", default="")
    options = parser.parse_args()
    report = (options.study / "results" / "report.html").resolve()
    files = (path for path in report.parent.rglob("*") if path.is_file())
    print(f"results/, with its caches: {sum(path.stat().st_size for path in files) / 1e6:.1f} MB")
    print(f"report.html: {report.stat().st_size / 1e6:.1f} MB")
    with tempfile.TemporaryDirectory() as profile, chromium.start(profile) as browser:
        chromium.resize(browser, 1366, 900)
        loads = []
        for _ in range(3):
            browser.get("about:blank")
            browser.get(report.as_uri() + options.address)
            loads.append(browser.execute_async_script(_TIMES_MS))
        if options.screenshot:
            browser.save_screenshot(options.screenshot)
    for name, times_ms in zip(("First screen", "Ready"), zip(*loads, strict=True), strict=True):
        print(f"{name}: {median(times_ms) / 1000:.2f} s")


if __name__ == "__main__":
    main()
