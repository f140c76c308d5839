"""Finding events in audio: windows, detectors, events and their formats."""
