"""Signal grids, run configs and regression baselines."""
