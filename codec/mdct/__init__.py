"""The MDCT codec: a binding to libmelwire, and the geometry that training takes from it."""
