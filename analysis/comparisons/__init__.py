"""The protocol's comparisons: two maps of each scene, scored and averaged."""
