"""`gazelab open`: a study in the browser. It asks and shows; the library does the work."""
