"""Tables of gaze: their text, cells and headers, and the one engine that reads every format."""
