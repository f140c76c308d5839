"""One page that plays a .mlw file offline, made for sharing."""
