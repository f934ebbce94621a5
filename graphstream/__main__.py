"""``python -m graphstream``."""

from graphstream.cli import main

if __name__ == "__main__":
    main()
