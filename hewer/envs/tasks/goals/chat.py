"""Words that change nothing: greetings, politeness, and the framing of a task."""

_THANKS = "please|pls|plz|thanks a lot|thanks|thank you|thx|ty|cheers|right now|now|asap|quickly|good luck"
_THANKS += "|lol|real quick|(?:i'm|im|i am|we're|we are) (?:so |really )?(?:hungry|starving)"
_NAMES = "bot|buddy|bro|mate|dude|friend|agent|steve|alex|andy|there|guys"
_AN_ORE = r"(?:\w+ )?(?:coal|iron|gold|diamonds?|redstone|lapis|emeralds?)"
OPENING = "|".join(
    (
        _THANKS,
        f"(?:hey|hi|hello|yo|ok|okay|alright)(?: (?:{_NAMES}))?|@ [a-z0-9]+|(?:{_NAMES})(?= [,:] )",
        "let's|lets|let us|(?:try|remember|be sure|make sure|don't forget|it's time|time) to|try and|just|kindly|also",
        "(?:make sure|ensure) (?:that )?you|go ahead and|help (?:me|us)(?: to)?",
        "(?:can|could|would|will) you|do you think you (?:can|could)|see if you can",
        "(?:you|we) (?:should|must|need to|have to)(?! not )|(?:i|we)(?: need| want|'d like| would like) (?:you )?to",
        "(?:(?:your|the|our|my|today's) )?(?:task|goal|job|mission|objective) (?:is to|is :|:)",
        "open (?:the |your )?(?:inventory|recipe book) (?:and|to)",
        "(?:explore|search|look around|wander)(?: around)?(?: the (?:world|area|map))? (?:and|to)(?= find | locate )",
        f"(?:dig down|go underground|go mining) (?:and|to)(?= (?:mine|find|get|obtain|collect) {_AN_ORE} )",
        "^(?:mine|smelt) and(?= craft )",
        "(?:find|gather|collect) (?:the )?materials? (?:and (?:craft|smelt) to(?= obtain )|and)",
    )
)
CLOSING = f"{_THANKS}|for (?:me|us|yourself)|in (?:your |the )?inventory|if you can|as well|too|{_NAMES}"
GO_AND = "go(?: out)? and|go(?= (?:get|grab|fetch|find|mine|dig|chop|cut|kill|hunt|collect|gather|craft|make|build) )"
"""As in "go and get" or "go kill"."""
