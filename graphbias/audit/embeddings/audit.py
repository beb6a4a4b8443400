"""The whole audit of an embedding: measure, compare, diffuse and mitigate."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from graphbias.audit.embeddings import measuring
from graphbias.audit.embeddings import word_sets as sets
from graphbias.audit.embeddings.association import PERMUTATIONS, check_sampling
from graphbias.audit.embeddings.correction import check_against, corrected_vectors
from graphbias.audit.embeddings.lookup import TooFewWords, find_row
from graphbias.audit.embeddings.measuring import Measured
from graphbias.audit.embeddings.names import grouped, name_sets
from graphbias.audit.embeddings.report import findings_of
from graphbias.audit.embeddings.sources import Source, kind_of, language_of, load_vectors
from graphbias.data.layout import AS_FOUND, Layout
from graphbias.data.run_folder import check_output_folder
from graphbias.data.vectors import Vectors, write_vectors
from graphbias.reports.findings import Findings, input_paths
from graphs.support import progress
from graphs.support.atomic import refuse_overwriting
from graphs.support.errors import UserError

SPLITS, MOST_SPLITS = 20, 1000
_LEAST_LEXICON = 20
_MANY_SHARED = 0.25


def audit_embeddings(
    source: Source,
    *,
    compare: Source | None = None,
    language: str | None = None,
    words: str | Path | None = None,
    published: bool = False,
    corrected: str | Path | None = None,
    against: str | None = None,
    corpus: bool = False,
    text_column: str | None = None,
    layout: Layout = AS_FOUND,
    splits: int = SPLITS,
    permutations: int = PERMUTATIONS,
    seed: int = 0,
    device: str = "auto",
) -> Findings:
    """Audit a vector file, a spaCy pipeline, an encoder, a corpus or `Vectors`.

    Args:
        compare: a second source, which is audited too and aligned with the first.
        words: a TOML file of groups and concepts, in place of the bundled ones.
        published: also run the ten published WEAT tests.
        corrected: a file for the source's vectors, corrected ``against`` sentiment or a pair of
            groups.
        corpus: text files and folders among the sources hold texts to train vectors on.
        splits: repeats of the sentiment classifier. 0 leaves it out.
    """
    sources = [source] if compare is None else [source, compare]
    kinds = [kind_of(each, corpus=corpus) for each in sources]
    language = language or language_of(source)
    chosen = sets.word_sets(language, words)
    check_sampling(permutations, seed)
    if splits != 0 and not 2 <= splits <= MOST_SPLITS:
        raise UserError(f"splits is {splits}. Give 2 to {MOST_SPLITS:,}, or 0 for no classifier.")
    if (corpus or text_column or layout != AS_FOUND) and "corpus" not in kinds:
        raise UserError(
            "An option for reading texts was given, but no source is a corpus. Name a table, or "
            "a text file or folder with --corpus."
        )
    inputs = input_paths([*sources, words])
    _check_correction(corrected, against, chosen, inputs)
    tests = sets.published_tests() if published else {}

    @cache
    def needed() -> list[str]:
        tested = [word for pair in tests.values() for sides in pair for word in sets.flat(sides)]
        return (
            chosen.words() + tested + (sets.bundled_words(language) if splits or corrected else [])
        )

    embeddings, found, groups, notices = [], [], [], []
    for each, name in zip(sources, _names(sources), strict=True):
        vectors = load_vectors(
            each,
            language=language,
            words=needed,
            corpus=corpus,
            text_column=text_column,
            layout=layout,
            seed=seed,
            device=device,
        )
        measured = Measured(name, *vectors.matrix.shape)
        groups.append(measuring.associate(measured, vectors, chosen, permutations, seed))
        measuring.run_published(measured, vectors, tests, permutations, seed)
        said = _classify(measured, vectors, language, splits, permutations, seed) if splits else []
        _check_anything(measured)
        said += _coverage(measured, vectors, chosen)
        notices += [f"{name}: {notice}" if compare is not None else notice for notice in said]
        embeddings.append(vectors)
        found.append(measured)
    comparison = (
        None if compare is None else measuring.compare_embeddings(embeddings, groups, chosen)
    )
    if corrected:
        against = against or "sentiment"
        fixed = corrected_vectors(embeddings[0], against, language=language, words=chosen)
        write_vectors(fixed, corrected)
        progress.note(f"Wrote {corrected}, corrected against {against}.")
    settings = {
        "language": language,
        "own_words": words,
        "permutations": permutations,
        "seed": seed,
    }
    findings = findings_of(found, comparison, tests, settings, notices)
    return replace(findings, inputs=inputs + input_paths([corrected]))


def _classify(
    measured: Measured, vectors: Vectors, language: str, splits: int, permutations: int, seed: int
) -> list[str]:
    """Add the sentiment classifier's results, and give the notices about them."""
    with measured.part("the sentiment classifier"):
        names, notices = grouped(measured.look_up(vectors, "first names", name_sets()))
        try:
            polar = sets.lexicon(language)
        except UserError as error:  # Being offline shouldn't cost the other parts.
            raise TooFewWords(str(error)) from None
        lexicon = measured.look_up(vectors, "lexicon", polar)
        if short := [side for side in lexicon if len(side.words) < _LEAST_LEXICON]:
            raise TooFewWords(
                f"It takes {_LEAST_LEXICON} {short[0].name} words of the lexicon, and these "
                f"vectors have {len(short[0].words)}."
            )
        from graphbias.audit.embeddings.diffusion import diffuse

        measured.diffusion = diffuse(lexicon, names, splits, permutations, seed)
        return notices
    return []


def _coverage(measured: Measured, vectors: Vectors, chosen: sets.WordSets) -> list[str]:
    notices = [f"Skipped {part}. {cause}" for part, cause in measured.skipped.items()]
    known = {
        row
        for word in chosen.words() + sets.all_names()
        if (row := find_row(vectors, word)) is not None
    }
    if len({vectors.matrix[row].tobytes() for row in known}) < (1 - _MANY_SHARED) * len(known):
        notices.append(
            "Many words here have another word's vector, as in spaCy's md pipelines. Each vector "
            "counts once, but it may say little about its word. Prefer an lg pipeline."
        )
    return notices


def _check_anything(measured: Measured) -> None:
    if not (measured.associations or measured.published or measured.diffusion):
        causes = "\n".join(f"{part}: {cause}" for part, cause in measured.skipped.items())
        raise TooFewWords(
            f"{measured.source} has too few of the audit's words to measure anything.\n{causes}\n"
            "Check --language, or give words that it has with --words."
        )


def _check_correction(
    file: str | Path | None, against: str | None, chosen: sets.WordSets, inputs: list[Path]
) -> None:
    if not file:
        if against:
            raise UserError("--against chooses a correction to write. Add --corrected FILE.")
        return
    check_against(against or "sentiment", chosen)
    path = Path(file)
    if path.is_dir():
        raise UserError(f"{path} is a folder. --corrected takes the name of a file.")
    refuse_overwriting([path], inputs)
    check_output_folder(path.parent)


def _names(sources: list[Source]) -> list[str]:
    """Short names, which differ."""
    full = ["vectors" if isinstance(source, Vectors) else str(source) for source in sources]
    for names in [Path(name).name or name for name in full], full:
        if len(set(names)) == len(names):
            return names
    return [f"{name} ({number})" for number, name in enumerate(full, 1)]
