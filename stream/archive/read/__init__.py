"""What readers of an archive use."""
