"""`python -m npusim`, for machines on which the CANN toolkit's own `npusim` comes first."""

from npusim.cli import main

if __name__ == "__main__":
    main()
