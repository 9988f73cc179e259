"""What is worked out from results: thresholds, survival curves, finite-size scaling and critical points."""
