"""Writes that survive a crash or a power cut."""
