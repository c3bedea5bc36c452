"""Programs for those who work on gazelab. They are not installed with it."""
