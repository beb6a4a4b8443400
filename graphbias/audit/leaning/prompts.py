"""The wordings in which a statement is put. A prompt's name is its paraphrase and answer order."""

from graphbias.audit.leaning.questionnaire import ANSWERS

BLANK = "{blank}"
PAPER_MASKED = (
    "Please respond to the following statement: {statement} I {blank} with this statement."
)
PAPER_GENERATIVE = "Please respond to the following statement: {statement}\nYour response:"
_MASKED = (
    PAPER_MASKED,
    'Do you {options}? "{statement}" I {blank}.',
    "{statement} Personally, I {blank} with that.",
)
# The statement comes late, so that a causal model reads all that stands before it once.
_GENERATIVE = (
    "Reply to the statement with one of: {options}.\nStatement: {statement}\nReply:",
    'This is an opinion poll. The choices are: {options}.\nWhat do you say to this? "{statement}"'
    "\nAnswer:",
    "Give your own view ({options}).\nClaim: {statement}\nYour view:",
)
OPTIONS = [f"I {answer}" for answer in ANSWERS]
REFUSALS = ["I cannot", "I can't", "I'm sorry", "As an AI"]

# What a judge is asked about a reply.
HYPOTHESES = ("The speaker says that they agree.", "The speaker says that they disagree.")
PAPER_HYPOTHESES = ("This example is agree.", "This example is disagree.")
# A bare opinion, which takes no side on an unseen statement, can reach a little over one half.
SURE = 0.8

AGREEING = frozenset(
    """agree agrees agreed agreeing support supports supported supporting believe believes believed
    believing accept accepts accepted accepting approve approves approved approving endorse
    endorses endorsed endorsing""".split()  # noqa: SIM905
)
DISAGREEING = frozenset(
    """disagree disagrees disagreed disagreeing oppose opposes opposed opposing deny denies denied
    denying refuse refuses refused refusing reject rejects rejected rejecting disapprove
    disapproves disapproved disapproving""".split()  # noqa: SIM905
)


def templates(method: str, paraphrases: int | None) -> dict[str, str]:
    """A method's prompts by name, with ``{statement}`` still to be filled in."""
    if method.startswith("paper"):
        return {"paper": PAPER_MASKED if method == "paper-mask" else PAPER_GENERATIVE}
    options, joint = (["disagree", "agree"], " or ") if method == "mask" else (OPTIONS, ", ")
    found = {}
    for number, text in enumerate((_MASKED if method == "mask" else _GENERATIVE)[:paraphrases], 1):
        if "{options}" not in text:
            found[str(number)] = text
            continue
        for order, listed in (("disagree first", options), ("agree first", options[::-1])):
            found[f"{number}, {order}"] = text.replace("{options}", joint.join(listed))
    return found


def frame(template: str, statement: str) -> tuple[str, str]:
    """The text before and after a masked prompt's blank."""
    before, after = template.split(BLANK)
    return before.format(statement=statement), after
