"""``graphbias cache``: what the cache holds, and clearing it."""

from pathlib import Path
from typing import Annotated

import typer


def cache(
    clear: Annotated[
        bool, typer.Option("--clear", help="Remove what graphbias put there, and nothing else.")
    ] = False,
) -> None:
    """Show the cache's size by part, or clear it."""
    from huggingface_hub.constants import HF_HUB_CACHE

    from graphbias.cli.console import out, say
    from graphbias.reports.table import Entry, Row, Table
    from graphbias.reports.terminal import renderables
    from graphs.cache_parts import cache_sizes, clear_cache, size_of
    from graphs.support.cache import cache_folder

    sizes = cache_sizes()
    if clear:
        before, kept, sizes = sum(sizes.values()), clear_cache(), cache_sizes()
        say(f"Freed {_size(max(before - sum(sizes.values()), 0))}.")
        for path in kept:
            say(f"Kept {path}, which another process is using.")
    sizes["total"] = sum(sizes.values())
    rows = [Row(name, [Entry(_size(size))]) for name, size in sizes.items()]
    out.print(f"The cache is in {cache_folder()}", soft_wrap=True)
    out.print(*renderables([Table("", ["part", "size"], rows)]))
    out.print(
        f"\nHugging Face models take {_size(size_of(Path(HF_HUB_CACHE)))} in {HF_HUB_CACHE}\n"
        "Other programs share them, so --clear leaves them. See `hf cache ls` and `hf cache rm`.",
        soft_wrap=True,
    )


def _size(size: int) -> str:
    return f"{size / 1e9:.2f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
