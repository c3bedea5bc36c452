"""Areas of interest from other programs' files: a table, LabelMe or COCO."""

from gazelab.analysis.annotations.import_areas import ImportedAreas, import_areas

__all__ = ["ImportedAreas", "import_areas"]
