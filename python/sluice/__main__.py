"""`python -m sluice` is the command."""

from ._command import main

main()
