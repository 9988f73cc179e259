"""What is worked out from results: comparisons, thresholds, survival curves, scaling and critical points."""
