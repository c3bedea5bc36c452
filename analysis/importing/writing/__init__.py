"""The files that an import makes or adds to."""
