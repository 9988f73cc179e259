"""Sweeps: many samples at many points, on threads or a cluster, kept safe on disk as they come."""
