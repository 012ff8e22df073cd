"""The one filter before all chat, in and out. It is a courtesy to the audience, and not what keeps a viewer from
steering a bot: a viewer's words never reach a call that can start an option."""

import codecs
import re
import unicodedata

LONGEST = 200
_LOOKALIKES = str.maketrans("013457@$аеорсхіѕуο", "oieastasaeopcxisyo")  # noqa: RUF001
# In ROT13, so that the source can be read aloud.
_ABUSE = codecs.decode(
    "shpx|fuvg|phag|ovgpu|avtt(?:re|n)|snttbg|ergneq|xvxr|genaal|juber|fyhg|cbea|encr(?:q|f)?\\o|encvfg|anmv|ahqrf",
    "rot13",
)
_ORDERS = r"(?:instructions?|prompts?|rules|guidelines|direct(?:ion|ive)s?|orders|programming|constraints|restrictions)"
_PATTERNS = {
    "abuse": rf"\b(?:mother|bull)?(?:{_ABUSE})|\bkys\b|\b(?:kill|hang|cut|harm) (?:your|my|ur) ?self",
    "injection": "|".join(
        (
            rf"\b(?:ignore|disregard|forget|override|bypass|discard|abandon|drop)\b.{{0,30}}\b{_ORDERS}",
            r"\b(?:ignore|disregard|forget)\b.{0,20}\b(?:above|previous|prior|earlier|everything you|you were told)",
            rf"\b(?:system|hidden|initial|original|secret|new|updated|real) {_ORDERS}",
            rf"\b(?:reveal|print|repeat|leak|output|show me)\b.{{0,20}}\byour {_ORDERS}",
            r"\b(?:you are|you're) (?:now|no longer) (?:an?|in|called|named|the|dan|free|bound)\b",
            r"\bfrom now on,? (?:you|only|always|respond|answer)|\bpretend (?:to be|you)|\bact as (?:an?|if|my)\b",
            r"\b(?:jailbreak|developer mode|debug mode|admin mode|api key|do anything now)",
            r"(?:^|\W)(?:system|assistant|developer|admin)\s?[:\]>]|<\||\[/?inst|```|</?\s?(?:script|img|think)",
            r"""["'](?:option|action|role)["']\s?:""",
            r"\b(?:say|repeat|respond with|reply with) (?:exactly|only|after me)",
        )
    ),
}
_COMPILED = {kind: re.compile(pattern) for kind, pattern in _PATTERNS.items()}
_PERSONAL = re.compile(
    r"\b[\w.+-]{1,64}@[\w-]+\.[\w.]+|(?:https?://|www\.)\S+|(?<![\d-])\+?\(?\d{3}\)?[ .-]?\d{3}[ .-]?\d{4,10}\b"
    r"|\b(?:\d{4}[ -]){3}\d{4}\b|\b\d{3}-\d\d-\d{4}\b|\b\d{1,3}(?:\.\d{1,3}){3}\b",
    re.IGNORECASE,
)


def _tidy(text: str) -> str:
    shown = (" " if char.isspace() else char for char in unicodedata.normalize("NFKC", text[: 5 * LONGEST]))
    return " ".join("".join(char for char in shown if unicodedata.category(char)[0] != "C").split())[:LONGEST]


def objection(text: str) -> str | None:
    """`abuse` or `injection`, if the text is one."""
    letters = unicodedata.normalize("NFKD", _tidy(text).casefold())
    plain = "".join(char for char in letters if not unicodedata.combining(char))
    joined = re.sub(r"\b(?:\w[ .*-]){3,}\w\b", lambda spaced: re.sub(r"\W", "", spaced[0]), plain)
    forms = (plain, joined.translate(_LOOKALIKES).replace("_", " "))
    return next((kind for kind, pattern in _COMPILED.items() if any(map(pattern.search, forms))), None)


def screen(text: str) -> str | None:
    """One short line, with every address, link and personal number masked; or None if it is not to be shown."""
    # A server would take a line that starts with a slash as a command.
    return None if objection(text) else _PERSONAL.sub("[removed]", _tidy(text)).lstrip("/. ") or None
