"""Studies of files that exist already. None of them loads an encoder."""
