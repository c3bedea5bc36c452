"""Exporting a study as a BIDS dataset. Reading one is in `readers.formats.bids`."""

from gazelab.analysis.bids.export import Exported, export_bids

__all__ = ["Exported", "export_bids"]
