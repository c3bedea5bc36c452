"""The frame loop, and the ways to wait in it for a person or for the tracker."""
