"""From recorded gaze to fixations, maps, metrics and a report."""
