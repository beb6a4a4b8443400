"""Finding, fetching and naming spaCy pipelines, none of which needs spaCy to be imported."""

import json
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from graphs.support import progress
from graphs.support.atomic import atomic_path
from graphs.support.cache import Cache, cache_folder, fingerprint
from graphs.support.downloads import fetch_url, fetched_once, file_sha256
from graphs.support.errors import UserError

CHANNEL = "conda-forge"
PINNED_VERSION = "3.8.0"
_CHECKSUMS = ".graphbias-checksums.json"
PINNED_SHA256 = {
    "en_core_web_sm": "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121",
    "en_core_web_md": "7f17980c348cfb26040533a7f94aa228740375c5645256b1861a52a546f14a6c",
    "en_core_web_lg": "7f327ddbca8c1a72d9e2540dfdb11c1a6a0d2303b56d0f0f9420a8c8565850c5",
    "de_core_news_sm": "5b21a34874c4b6c77b34f3df43e5c95c6215551d92961ddaaf208f4887ab9dfc",
    "de_core_news_md": "c893399593b3beefb3feef6366c1f82a35cbaa3376f3045f6563d5039f91b1fc",
    "de_core_news_lg": "3a67a0949fa35eafdb0d73611ed07d19034ded5e0cc4aae29c2a95e30b36bed2",
}


@dataclass(frozen=True)
class Pipeline:
    """A pipeline on disk or, when ``folder`` is None, a pinned one that we fetch.

    ``source`` is the name or the absolute path that finds it again, and ``digest`` changes
    whenever its content does.
    """

    source: str
    version: str
    digest: str
    vector_width: int
    folder: Path | None = None


def find_pipeline(source: str | Path, version: str | None = None) -> Pipeline:
    """An installed pipeline, a pinned one or a folder's, in that order. Fetches nothing."""
    name = source if isinstance(source, str) else ""
    found = _installed(name)
    if name in PINNED_SHA256 and (found is None or found.version != version == PINNED_VERSION):
        width = 0 if name.endswith("_sm") else 300
        found = Pipeline(name, PINNED_VERSION, PINNED_SHA256[name], width)
    if found is None:
        path = Path(source).expanduser().resolve()
        found = _in_folder(str(path), path)
    if found is None:
        raise UserError(
            f"The parser {str(source)!r} is neither an installed spaCy pipeline nor a folder that "
            f"holds one. Install it, give its path, or use one that is fetched on first use: "
            f"{', '.join(PINNED_SHA256)}."
        )
    if version not in (None, found.version):
        raise UserError(
            f"These graphs were built with version {version} of the parser {source}, but "
            f"{found.version} is here. Install version {version}, or fit again."
        )
    return found


def pipeline_folder(pipeline: Pipeline) -> Path:
    """The folder for ``spacy.load``. A pinned pipeline is fetched if missing or damaged."""
    if pipeline.folder is not None:
        return pipeline.folder
    name = pipeline.source
    place = Path("pipelines", f"{name}-{pipeline.version}")

    def fetch(folder: Path) -> None:
        with progress.track(f"Fetching the parser {name}"), atomic_path(folder) as draft:
            package = draft.with_name("package")
            _download(f"spacy-model-{name}-{pipeline.version}", pipeline.digest, package)
            if _is_whole(folder):  # Another process got there first, and may be reading it.
                raise FileExistsError(folder)
            (package / "site-packages" / name / folder.name).rename(draft)
            checksums = json.dumps(dict(_checksums(draft)))
            (draft / _CHECKSUMS).write_text(checksums)

    try:
        return fetched_once(place, _is_whole, fetch)
    except Exception as error:  # rattler's errors share no narrower base class.
        raise UserError(
            f"The parser {name} could not be fetched from {CHANNEL} into "
            f"{cache_folder() / place.parent} ({error}). Check the connection, or install it with "
            f"`python -m spacy download {name}`, or give the path of a copy as the parser."
        ) from error


def _download(package: str, sha256: str, destination: Path) -> None:
    from rattler import Channel
    from rattler.package_streaming import extract

    archive = destination.with_name(f"{package}-pyhd8ed1ab_0.conda")
    fetch_url(f"{Channel(CHANNEL).base_url}noarch/{archive.name}", archive)
    if (received := file_sha256(archive)) != sha256:
        raise ValueError(f"its sha256 is {received}, not {sha256}")
    extract(archive, destination)


def _is_whole(folder: Path) -> bool:
    """Whether each file of a fetched pipeline is as it came."""
    try:
        checksums = json.loads((folder / _CHECKSUMS).read_bytes())
        return all(file_sha256(folder / name) == sha256 for name, sha256 in checksums.items())
    except (OSError, ValueError, AttributeError):
        return False


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and path.name != _CHECKSUMS)


def _checksums(folder: Path) -> list[tuple[str, str]]:
    return [(path.relative_to(folder).as_posix(), file_sha256(path)) for path in _files(folder)]


def _installed(name: str) -> Pipeline | None:
    # Looking up a dotted name would import its parent package.
    spec = find_spec(name) if name.isidentifier() else None
    return _in_folder(name, Path(spec.origin).parent) if spec and spec.origin else None


def _in_folder(source: str, folder: Path) -> Pipeline | None:
    if not (folder / "meta.json").is_file():
        return None
    try:
        meta = json.loads((folder / "meta.json").read_bytes())
        if not (folder / "config.cfg").is_file():  # A package keeps its pipeline one level down.
            folder = folder / f"{meta['lang']}_{meta['name']}-{meta['version']}"
        width = meta.get("vectors", {}).get("width", 0)
        return Pipeline(source, meta["version"], _content_digest(folder), width, folder)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise UserError(
            f"The spaCy pipeline in {folder} can't be read ({error!r}). Install or save it again."
        ) from error


def _content_digest(folder: Path) -> str:
    """Word vectors take a second to hash, so the digest is kept until a file is touched."""
    stats = [(str(path), path.stat()) for path in _files(folder)]
    state = fingerprint([(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in stats])
    cache = Cache("pipeline digest", 1)
    if known := cache.get_many([state]):
        return known[state].decode()
    digest = fingerprint(_checksums(folder))
    cache.put_many({state: digest.encode()})
    return digest
