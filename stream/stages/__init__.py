"""Stages for models: windows, resampling, log-mel, branches and detectors."""
