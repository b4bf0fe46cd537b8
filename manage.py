#!/usr/bin/env python
"""The `pulmoscan` command, from a checkout."""

from pulmoscan.__main__ import main

if __name__ == "__main__":
    main()
