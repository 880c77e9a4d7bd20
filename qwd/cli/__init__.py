"""The `qwd` command. It parses and prints, and imports the library only when a command runs."""
