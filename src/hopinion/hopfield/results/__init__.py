"""A recall, samples, a landscape, one update and the mean field: each result, and how it is worked out."""
