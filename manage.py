#!/usr/bin/env python
"""The same as the `upsolve` command."""

from upsolve.__main__ import main

if __name__ == "__main__":
    main()
