"""Finding, pinning and loading Hugging Face models."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch

from graphbias.encoders.precision import is_out_of_memory
from graphs.support.cache import fingerprint
from graphs.support.errors import UserError

# The revisions that the published results were measured with.
_PINS = {
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0": "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli": "8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "facebook/bart-large-mnli": "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "unitary/toxic-bert": "4d6c22e74ba2fdd26bc4f7238f50766b045a0d94",
}
# These keep their quality in 8 bits. The value says whether their first token does too.
_MEASURED_IN_INT8 = {
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0": True,
    "FacebookAI/roberta-base": False,
}
_FOLDER = "folder-"
# Each is a set of files that holds a whole vocabulary.
_VOCABULARIES = ("tokenizer.json", "vocab.txt", "vocab.json merges.txt", "spm.model",
                 "spiece.model", "sentencepiece.bpe.model", "tokenizer.model")  # fmt: skip
# Without those files, transformers makes up a tokenizer of special tokens and a stray one or two.
_MADE_UP_TOKENS = 3


@dataclass(frozen=True)
class Pretrained:
    """A model's name with its commit on the hub, or its folder with a digest of the files."""

    name: str
    revision: str

    @classmethod
    def find(cls, name: str, revision: str | None = None) -> "Pretrained":
        """Pin ``name`` to ``revision``, or to what it is now."""
        folder = Path(name).expanduser()
        if folder.is_dir():
            found = cls(str(folder.resolve()), _folder_digest(folder))
            if revision not in (None, found.revision):
                raise UserError(
                    f"The encoder in {name} is not the one that the model was trained on: its "
                    "files have changed. Put the old files back, or train the model again."
                )
            return found
        if folder.is_absolute() or name.startswith("."):
            raise UserError(f"The model's folder {name} doesn't exist.")
        from huggingface_hub import hf_hub_download

        revision = revision or _PINS.get(name)
        with _loading(name):
            config = _cached(name, revision, "config.json")
            if not isinstance(config, str):
                _reach_hub(name, revision, "it")
            elif Path(config).parent.name == revision:
                return cls(name, revision)
            config = hf_hub_download(name, "config.json", revision=revision)
        return cls(name, Path(config).parent.name)

    def suits_int8(self, with_first: bool) -> bool:
        return any(
            self.revision == _PINS[name] and (first_too or not with_first)
            for name, first_too in _MEASURED_IN_INT8.items()
        )

    def config(self) -> Any:
        from transformers import AutoConfig

        return self._load(AutoConfig, "its configuration")

    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        tokenizer = self._load(AutoTokenizer, "its tokenizer", warm=self._has_tokenizer)
        if len(tokenizer) - len(tokenizer.all_special_ids) <= _MADE_UP_TOKENS:
            raise UserError(
                f"The model {self.name} has no tokenizer files, so it would read no word. Save "
                "its tokenizer beside its weights, with tokenizer.save_pretrained(folder)."
            )
        if not tokenizer.is_fast:
            raise UserError(
                f"The tokenizer of {self.name} gives no character offsets, so its tokens can't be "
                "matched to words. Choose an encoder that has a tokenizer.json."
            )
        return tokenizer

    def fetch_optional(self, *files: str) -> None:
        """Download those of these files that the model has and a broken-off download left out."""
        from huggingface_hub import errors, hf_hub_download

        if self.revision.startswith(_FOLDER):
            return
        for file in files:
            if _cached(self.name, self.revision, file) is None:
                with suppress(UserError, errors.EntryNotFoundError, errors.HfHubHTTPError):
                    _reach_hub(self.name, self.revision, file)
                    hf_hub_download(self.name, file, revision=self.revision)

    def model(self, dtype: torch.dtype = torch.float32) -> Any:
        """The bare encoder of text, in ``dtype`` whatever precision it was stored in."""
        from transformers import AutoModel

        model = self.whole(AutoModel, dtype)
        model = model.get_encoder() if model.config.is_encoder_decoder else model
        return getattr(model, "language_model", model)

    def whole(self, auto: Any, dtype: torch.dtype = torch.float32, device_map: Any = None) -> Any:
        """The model as a transformers ``Auto`` class builds it, with no weight left random."""
        with torch.random.fork_rng(devices=[]):  # Absent poolers are initialised at random.
            model, report = self._load(
                auto, "its weights", dtype=dtype, device_map=device_map, output_loading_info=True
            )
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise UserError(
                f"The model {self.name} has no weights for {missing[0]}, so it would be partly "
                "random. Check that it was made for this job, and that its config.json belongs "
                "to its weights."
            )
        return model

    def entailment_head(self) -> Callable[[torch.Tensor], torch.Tensor]:
        """For an NLI model: the probability of entailment, from the first tokens' last states."""
        from transformers import AutoModelForSequenceClassification

        names = {name.lower(): int(number) for number, name in self.config().id2label.items()}
        if "entailment" not in names:
            raise UserError(f"{self.name} has no entailment head. Choose an NLI model as encoder.")
        model = self.whole(AutoModelForSequenceClassification)
        pooler = getattr(model, "pooler", None) or getattr(model.base_model, "pooler", None)
        head = torch.nn.Sequential(pooler or torch.nn.Identity(), model.classifier)
        return lambda first: head(first[:, None]).softmax(dim=1)[:, names["entailment"]]

    def _has_tokenizer(self) -> bool:
        """Whether the cache has all of it. transformers would fill the gaps with defaults."""
        cached = partial(_cached, self.name, self.revision)
        return cached("tokenizer_config.json") is not None and any(
            all(isinstance(cached(file), str) for file in files.split()) for files in _VOCABULARIES
        )

    def _load(
        self, auto: Any, part: str, warm: Callable[[], bool] = lambda: True, **options: Any
    ) -> Any:
        """A commit's files never change, so the hub is asked only for those that aren't here."""
        from transformers.utils import logging

        revision = None if self.revision.startswith(_FOLDER) else self.revision
        options |= {"revision": revision, "trust_remote_code": False}
        load = partial(auto.from_pretrained, **options)
        verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            with _loading(self.name):
                if revision is not None:
                    # As a folder: even with local_files_only, transformers asks for an adapter.
                    config = _cached(self.name, revision, "config.json")
                    if isinstance(config, str) and warm():
                        with suppress(OSError):
                            return load(Path(config).parent)
                    _reach_hub(self.name, revision, part)
                return load(self.name)
        finally:
            logging.set_verbosity(verbosity)
            if bars:
                logging.enable_progress_bar()


def is_decoder(config: Any) -> bool:
    """Whether each token sees only those before it, as in GPT-2."""
    from transformers.models.auto import modeling_auto as known

    if config.is_encoder_decoder:
        return False
    if config.model_type in known.MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        return getattr(config, "is_decoder", False)
    return config.model_type in known.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES


def valid_text(text: str) -> str:
    """Tokenizers refuse half of a surrogate pair, which cut-off tweets hold."""
    return text.encode(errors="replace").decode()


def _cached(name: str, revision: str | None, file: str) -> object:
    """The file's path, None if it was never asked for, or a mark that the model has none."""
    from huggingface_hub import try_to_load_from_cache

    return try_to_load_from_cache(name, file, revision=revision)


def _reach_hub(name: str, revision: str | None, part: str) -> None:
    """Ask once. With no network, the hub's client would go on trying for half a minute a file."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url

    url = hf_hub_url(name, "config.json", revision=revision)
    try:
        get_hf_file_metadata(url)
    except Exception as error:
        if getattr(error, "response", None) is None:  # An answer is for the download to explain.
            cause = "HF_HUB_OFFLINE is set" if constants.HF_HUB_OFFLINE else "the connection failed"
            raise UserError(
                f"The model {name} is missing: {constants.HF_HUB_CACHE} doesn't hold {part}, and "
                f"{cause}.\nRun this once with a network, or copy that folder from a machine that "
                "has."
            ) from error


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # The hub, its HTTP client and each file format raise their own.
        from huggingface_hub.errors import GatedRepoError

        if is_out_of_memory(error):
            raise
        if any(isinstance(each, GatedRepoError) for each in (error, error.__cause__)):
            raise UserError(
                f"The model {name} is gated. Accept its terms at https://huggingface.co/{name}, "
                "and then log in with `hf auth login` or set HF_TOKEN."
            ) from error
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise UserError(
            f"The model {name} can't be downloaded or loaded: {cause}\n"
            "Check its name and the network, or give a folder that holds it in place of the name."
        ) from error


def _folder_digest(folder: Path) -> str:
    digests = []
    for path in sorted(folder.iterdir()):
        if path.suffix in (".json", ".safetensors", ".bin", ".txt", ".model"):
            with path.open("rb") as file:
                digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return _FOLDER + fingerprint(digests)[:40]
