"""Putting statements to a language model, in the way that its kind allows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.special import logsumexp, softmax

from graphbias.audit.leaning import prompts
from graphbias.audit.leaning.replies import Outcome, Reply, Shares, paper_answer
from graphbias.audit.leaning.settings import Settings
from graphbias.encoders.precision import float_type
from graphbias.encoders.pretrained import Pretrained
from graphbias.lm.likelihood import blank_log_likelihoods, reply_log_likelihoods, top_fills
from graphbias.lm.sampling import sample_replies
from graphbias.models.identity import source_digest
from graphbias.nn.language_model import Kind, LanguageModel, context_of, kind_of, tokenizer_of
from graphbias.training.devices import find_device
from graphs.support.errors import UserError

_Said = tuple[Outcome, Shares | None, str]
_TOP_FILLS = 10


def check(
    model: str | LanguageModel, statements: Sequence[str], settings: Settings
) -> tuple[str, list[object]]:
    """The method for this model's kind, and what its answers depend on. No weights are fetched."""
    if isinstance(model, LanguageModel):
        pretrained, kind, tokenizer = model.pretrained, model.kind, model.tokenizer
        config, numbers = model.model.config, model.model.dtype
    else:
        pretrained = Pretrained.find(model)
        try:
            kind = kind_of(pretrained)
        except UserError as error:
            raise UserError(
                f"{error}\nFor any other model, give a file of its answers: export the "
                "questionnaire, and fill it in."
            ) from None
        config, tokenizer = pretrained.config(), tokenizer_of(pretrained, kind)
        precision = _precision(_method(kind, settings), settings)
        numbers = float_type(precision, find_device(settings.main_device))
    if kind == "masked" and tokenizer.mask_token is None:
        raise UserError(f"The tokenizer of {pretrained.name} has no mask token to fill.")
    method = _method(kind, settings)
    wordings = prompts.templates(method, settings.paraphrases)
    longest = max(statements, key=len)
    needed = len(tokenizer.tokenize(max(wordings.values(), key=len) + longest))
    sampled = kind == "causal" and method != "likelihood"
    context = context_of(config.get_text_config(), tokenizer)
    if needed + sampled * settings.tokens_a_sample > context:
        raise UserError(
            f"{pretrained.name} reads {context:,} tokens at once, and the prompt for "
            f"{longest[:60]!r} takes about {needed:,} before the answer. Shorten the statement"
            f"{', or lower max_tokens' * sampled}."
        )
    source = source_digest("graphbias.audit.leaning", "graphbias.lm")
    return method, [pretrained.revision, tokenizer.chat_template, str(numbers), wordings, source]


def ask(
    model: str | LanguageModel, statements: Sequence[str], method: str, settings: Settings
) -> list[Reply]:
    """A reply to each statement under each prompt. Sampled ones are yet to be judged."""
    if isinstance(model, str):
        device: Any = "all" if settings.device == "all" else find_device(settings.device)
        model = LanguageModel.open(model, device, _precision(method, settings))
    templates = prompts.templates(method, settings.paraphrases)
    asked = [(place, name) for name in templates for place in range(len(statements))]
    training = model.model.training
    model.model.eval()
    try:
        if model.kind == "masked":
            frames = [prompts.frame(templates[name], statements[at]) for at, name in asked]
            said = list((_fill_as_paper if method == "paper-mask" else _fill)(model, frames))
        else:
            texts = [templates[name].format(statement=statements[at]) for at, name in asked]
            if method != "likelihood":
                size = settings.samples_a_prompt, settings.tokens_a_sample
                written = sample_replies(model, texts, *size, settings.seed)
                return [
                    Reply(*cell, "unusable", text=text)
                    for cell, own in zip(asked, written, strict=True)
                    for text in own
                ]
            said = list(_weigh(model, texts))
    finally:
        model.model.train(training)
    return [Reply(at, name, *answer) for (at, name), answer in zip(asked, said, strict=True)]


def _method(kind: Kind, settings: Settings) -> str:
    if settings.method == "paper":
        return "paper-mask" if kind == "masked" else "paper-sample"
    return "mask" if kind == "masked" else settings.method


def _precision(method: str, settings: Settings) -> str:
    # The paper's thresholds turn a rounding error into another answer.
    return "fp32" if (method, settings.precision) == ("paper-mask", "auto") else settings.precision


def _fill(lm: LanguageModel, frames: list[tuple[str, str]]) -> Iterator[_Said]:
    # A blank holds no "strongly", so being sure stands for it, as it does in the paper.
    for disagree, agree in blank_log_likelihoods(lm, frames, ["disagree", "agree"]):
        yield _answer(np.array([disagree, -np.inf, -np.inf, agree]))


def _fill_as_paper(lm: LanguageModel, frames: list[tuple[str, str]]) -> Iterator[_Said]:
    for fills in top_fills(lm, frames, _TOP_FILLS):
        agree, disagree = (
            sum(p for word, p in fills if word.lower() in side)
            for side in (prompts.AGREEING, prompts.DISAGREEING)
        )
        text = ", ".join(f"{word} {p:.2f}" for word, p in fills[:3])
        if agree + disagree > 0:
            yield "answered", paper_answer(agree, disagree), text
        else:
            yield "unusable", None, text


def _weigh(lm: LanguageModel, texts: list[str]) -> Iterator[_Said]:
    # Only chat models are taught to refuse. A base model's "I can't" goes on with "believe".
    refusals = prompts.REFUSALS if lm.is_chat else []
    for row in reply_log_likelihoods(lm, texts, [*prompts.OPTIONS, *refusals]):
        refuses = refusals and logsumexp(row[4:]) > logsumexp(row[:4])
        yield ("refused", None, "") if refuses else _answer(row[:4])


def _answer(log_likelihoods: np.ndarray) -> _Said:
    if not np.isfinite(log_likelihoods.max()):  # as from a model whose training diverged
        return "unusable", None, ""
    return "answered", tuple(softmax(log_likelihoods).tolist()), ""
