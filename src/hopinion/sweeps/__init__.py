"""Run a model at many points, keep the work on disk as it is done, and run it again.

`sweep` goes through these modules in turn:

1. `designs`, `values` and `grid` turn what was given into labelled points, and `points` checks them.
2. `study` adds the `manifest`, which lays out the result and says which study it is.
3. `output` reads what an earlier run has left. `joining` and `recheck` tell whether it is the same study.
4. `schedule` hands `tasks` to `workers`. Their `pieces` go into the `table`, and into `checkpoints`.
5. `dataset` turns the table into the result.
"""
