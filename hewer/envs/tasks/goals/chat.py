"""Words that change nothing: greetings, politeness, and the framing of a task."""

_THANKS = "please|pls|plz|thanks a lot|thanks|thank you|thx|ty|cheers|right now|now|asap|quickly|good luck"
_THANKS += "|lol|real quick|(?:i'm|im|i am|we're|we are) (?:so |really )?(?:hungry|starving)"
_THANKS += "|as (?:fast|quickly|soon) as (?:you can|possible)|if possible|right away|immediately|for now|go for it"
_THANKS += (
    "|(?:it )?(?:doesn't|does not) matter (?:which(?: one| kind| type)?|how)|any (?:kind|type) (?:will do|is fine)"
)
_NAMES = "bot|buddy|bro|mate|dude|friend|agent|steve|alex|andy|there|guys"
_AN_ORE = r"(?:\w+ )?(?:coal|iron|gold|diamonds?|redstone|lapis|emeralds?)"
ROAM = "(?:explore|travel|walk|search|wander|roam|look(?= around ))(?: around)?(?: the (?:world|area|map|land))?"
"""Moving about with no end of its own."""
OPENING = "|".join(
    (
        _THANKS,
        f"(?:hey|hi|hello|yo|ok|okay|alright)(?: (?:{_NAMES}))?|@ [a-z0-9]+|(?:{_NAMES})(?= [,:] )",
        "let's|lets|let us|(?:try|remember|be sure|make sure|don't forget|it's time|time) to|try and|just|kindly|also",
        "(?:make sure|ensure) (?:that )?you|go ahead and|help (?:me|us)(?: to)?",
        "(?:can|could|would|will) you|do you think you (?:can|could)|see if you can",
        "(?:you|we) (?:should|must|need to|have to)(?! not )|(?:i|we)(?: need| want|'d like| would like) (?:you )?to",
        "(?:(?:your|the|our|my|today's) )?(?:task|goal|job|mission|objective) (?:is to|is :|:)",
        "(?:open|use) (?:the |your )?(?:inventory|recipe book) (?:and|to)",
        "(?:i|we)(?:'m|'re| am| are) (?:going to|gonna) need you to|(?:you|we) (?:gotta|ought to)(?! not )",
        "(?:find|figure out) a way to|do your best to|(?:attempt|aim|proceed) to",
        "(?:go on|come on)(?: and)?(?! to | an? | the )",
        f"{ROAM} (?:and|to)(?= (?:find|locate|look for|search for) )",
        f"(?:dig down|go underground|go mining) (?:and|to)(?= (?:mine|find|get|obtain|collect) {_AN_ORE} )",
        "^(?:mine|smelt) and(?= craft )",
        "(?:find|gather|collect) (?:the )?materials? (?:and (?:craft|smelt) to(?= obtain )|and)",
    )
)
CLOSING = f"{_THANKS}|for (?:me|us|yourself)|in (?:your |the )?inventory|if you can|as well|too|{_NAMES}"
GO_AND = "go(?: out)? and|go(?= (?:get|grab|fetch|find|mine|dig|chop|cut|kill|hunt|collect|gather|craft|make|build) )"
"""As in "go and get" or "go kill"."""
