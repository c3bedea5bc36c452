"""How likely a study of some size is to find an effect or a contrast of heatmaps."""
