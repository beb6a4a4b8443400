"""``python -m graphbias``, which is the form that ``torchrun`` starts."""

from graphbias.cli.main import main

main()
