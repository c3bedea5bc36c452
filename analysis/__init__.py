"""From recorded gaze to fixations, maps, metrics and a report.

The public names are listed in `__init__.pyi`. Each is loaded on first use, so that a script that
wants one heatmap does not wait for pandas.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
