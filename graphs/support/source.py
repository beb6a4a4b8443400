"""A digest of our own code, for the keys of what that code computes."""

import ast
from functools import cache
from importlib.resources import files
from pathlib import Path

from graphs.support.cache import fingerprint

_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef)


@cache  # A process keeps the code that it imported, whatever is edited meanwhile.
def package_digest(package: str) -> str:
    """Comments, docstrings, formatting and the place of the installation don't count."""
    paths = Path(str(files(package))).rglob("[!.]*.py")
    return fingerprint(sorted(_code_digest(path.read_bytes()) for path in paths))


def _code_digest(source: bytes) -> str:
    try:
        tree = ast.parse(source)
    except SyntaxError:  # A draft that nothing imports must not stop a fit.
        return fingerprint(source.hex())
    for node in ast.walk(tree):
        if isinstance(node, _DOCUMENTED) and ast.get_docstring(node) is not None:
            del node.body[0]
    return fingerprint(ast.dump(tree))
