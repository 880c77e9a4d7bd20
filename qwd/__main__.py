"""`python -m qwd` is the `qwd` command."""

from .cli.app import main

if __name__ == "__main__":
    main()
