"""The spool: packets kept on disk until a recorder has them."""
