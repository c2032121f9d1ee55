"""`python -m wordvane` is the `wordvane` command."""

from wordvane.app.cli import main

if __name__ == "__main__":
    main()
