"""The `qwd` command. It parses and prints, and imports the library only when a command runs."""

SETS = (
    "A set is a folder, an archive, a data set as you downloaded it, an array file or a quoted "
    "pattern such as 'out/*.png'. To pick a split or an array, write PATH:NAME, as in data:test."
)
