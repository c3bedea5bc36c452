"""Running a session. `record` does it inside the user's own PsychoPy script."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
