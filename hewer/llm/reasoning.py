"""Tells a model's thinking from its answer, in the ways that chat templates mark it within the text."""

import re

_KINDS = "think|thought|reason|reflect|analysis|scratchpad|inner_monologue"
_TAG = re.compile(
    rf"<\|?(?P<closing>/?)\s?(?:\w{{1,12}}:)?(?P<kind>{_KINDS})(?:s|ing|ion)?(?:\s[^<>]{{0,200}})?\|?>", re.IGNORECASE
)
_RESPELT = [
    (re.compile(pattern, re.IGNORECASE), tag)
    for pattern, tag in (
        (r"\[(/?)think(?:ing)?\]", r"<\1think>"),
        (r"◁(/?)think▷", r"<\1think>"),
        (r"<\|(?:begin_of|start)_(?:thought|thinking)\|>|<\|channel>thought", "<think>"),
        (r"<\|end(?:_of)?_(?:thought|thinking)\|>|<channel\|>", "</think>"),
        (r"\A\s*(?:here (?:is my thought process|are my reasoning steps):|thinking\.\.\.\n)", "<think>"),
        (r"\.\.\.done thinking\.|\[begin final response\]", "</think>"),
        (r"(?s)\A(<think>.*)here is my response:", r"\1</think>"),
        (r"(?s)```(?:think(?:ing)?|thoughts?|reasoning)\n.*?(?:```|\Z)", ""),
        # The harmony format: channels of analysis and commentary, and then a final one. A server may strip its tokens.
        (r"<\|channel\|>\s*(?:analysis|commentary)|(?-i:\A\s*analysis(?=[A-Z]))", "<think>"),
        (r"<\|channel\|>\s*final[^<]{0,40}(?:<\|constrain\|>[^<]{0,40})?<\|message\|>|assistantfinal", "</think>"),
        (r"<\|start\|>assistant|<\|(?:end|return|(?:start|end)_response|(?:begin|end)_of_solution)\|>", ""),
        (r"\[end final response\]|</?answer>", ""),
    )
]


def without_thinking(text: str) -> str:
    """The text outside any thinking. Some templates open the thinking themselves, and a cut reply never closes it."""
    for pattern, respelt in _RESPELT:
        text = pattern.sub(respelt, text)
    kept: list[str] = []
    inside = ""
    at = 0
    for tag in _TAG.finditer(text):
        kind = tag["kind"].lower().replace("thought", "think")
        if inside and not (tag["closing"] and kind == inside):
            continue
        if inside:
            inside = ""
        elif tag["closing"]:
            kept = []
        else:
            kept.append(text[at : tag.start()])
            inside = kind
        at = tag.end()
    return "".join(kept if inside else [*kept, text[at:]]).strip()


def opens_thinking(text: str) -> bool:
    """Whether a reply's first token, or the end of a prompt, is a mark that thinking follows."""
    return not without_thinking(f"{text.strip()} A") or text.strip().startswith("<|channel")
