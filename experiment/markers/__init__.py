"""Codes that tell other recordings, such as EEG, when something happened."""
