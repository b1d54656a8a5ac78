"""``python -m nodehone``."""

from nodehone.cli.main import main

main()
