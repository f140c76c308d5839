"""Corrects an archive: retimes, renames and removes its recordings without decoding them."""
