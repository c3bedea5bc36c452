"""Maps of attention: heatmaps, binary maps, and the grid that they are scored on."""
