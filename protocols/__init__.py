"""The protocol: what is shown to whom, and how it is analysed."""
