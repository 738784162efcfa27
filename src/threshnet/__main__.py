"""`python -m threshnet` is the `threshnet` command."""

from threshnet.cli import main

if __name__ == "__main__":
    main()
