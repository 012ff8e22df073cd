# Other ways to say the goals of level 1, written by a language model. None is one of the suite's held-out wordings.
# Each rule in turn replaces the first `from` that it finds by one of its `to`, three times in four unless it has a `chance`.
# {at} is a place, {places} a list of them, {deed} some words and a place, {n} a number, and any other slot a few words.
# A ^ stands for the start of the goal.
rules:
  # Orders that join two deeds
  - from: ["either {deed1} or {deed2}. then {deed3}.", "{deed1} or {deed2}, but not both. then {deed3}."]
    chance: 0.55
    to:
      - "do just one of these: {deed1}, or {deed2}. next, {deed3}."
      - "start with a choice: {deed1} or {deed2}. to finish, {deed3}."
      - "{deed3}, but first {deed1} or {deed2}."
      - "before you {deed3}, {deed1} or else {deed2}."
      - "last of all, {deed3}. before that, either {deed1} or {deed2}."
      - "{deed3} at the end. to begin, {deed1} or {deed2}."
      - "after you {deed1} or {deed2}, {deed3}."
  - from: ["{deed2}, but first {deed1}.", "before you {deed2}, {deed1}."]
    chance: 0.6
    to:
      - "{deed2}. before that, {deed1}."
      - "{deed2}, but only after you {deed1}."
      - "{deed2} last. to begin with, {deed1}."
      - "your second step is to {deed2}, and your first is to {deed1}."
      - "{deed2}, provided that you first {deed1}."
      - "you may {deed2} only when the other job is over, which is to {deed1}."
      - "wait to {deed2}; you have to {deed1} beforehand."
  - from: ["{deed1}, and then {deed2}.", "first {deed1}. after that, {deed2}."]
    chance: 0.6
    to:
      - "{deed1} before you {deed2}."
      - "after you {deed1}, {deed2}."
      - "{deed1}. when that is done, {deed2}."
      - "step one: {deed1}. step two: {deed2}."
      - "{deed2} after you {deed1}."
      - "{deed2} as soon as this is finished: {deed1}."
      - "{deed1}, and only then {deed2}."
  - from: ["don't {deed2}. instead, {deed1}.", "{deed1}, and do not {deed2}."]
    chance: 0.6
    to:
      - "never {deed2}, but do {deed1}."
      - "{deed1}. you must not {deed2}."
      - "you are not to {deed2}; just {deed1}."
      - "it is forbidden to {deed2}. you should {deed1}."
      - "{deed1}, and on no account {deed2}."
      - "forget the order to {deed2}, and {deed1}."
      - "do not {deed2}: {deed1} in its place."
  - from: ["anything more, or out of order, loses."]
    chance: 0.6
    to: ["", "", "", "do nothing else.", "keep to that."]

  # Chests
  - from:
      - "take {n} {item} from the chest at {at1}, and put it in the chest at {at2}."
      - "move {n} {item} from the chest at {at1} to the chest at {at2}."
      - "put {n} {item} in the chest at {at2}. you will find it in the chest at {at1}."
    to:
      - "carry {n} {item} to the chest at {at2} from the chest at {at1}."
      - "the chest at {at1} has {item}. bring {n} {item} to the chest at {at2}."
      - "the chest at {at2} is empty. fill it with {n} {item} out of the chest at {at1}."
      - "deliver to the chest at {at2}: {n} {item}, now kept in the chest at {at1}."
      - "out of the chest at {at1}, fetch {n} {item} for the chest at {at2}."
      - "the chest at {at2} should get {n} {item}. the supply is in the chest at {at1}."
      - "transfer {n} {item}, stored in the chest at {at1}, into the chest at {at2}."
      - "someone wants {n} {item} in the chest at {at2}, and the chest at {at1} holds some."
      - "open the chest at {at1} for {n} {item}, and leave that in the chest at {at2}."
      - "stock the chest at {at2} with {n} {item}, using the chest at {at1}."
  - from: ["the chest that you fill must hold exactly that, and nothing else."]
    chance: 0.6
    to: ["", "", "be exact."]
  - from:
      - "there are chests at {places}. take the {item} from the one that holds it."
      - "get the {item}. it is in one of the chests at {places}."
    to:
      - "search the chests at {places} for the {item}, and take it."
      - "the {item} is hidden in a chest. try {places}."
      - "of the chests at {places}, only one has the {item}. fetch it."
      - "look in the chests at {places} until you hold the {item}."
      - "find the {item}: it was left in a chest, and the chests stand at {places}."
      - "somewhere among the chests at {places} lies the {item}, which you must pick up."
      - "which chest has the {item}? they are at {places}. bring it out."

  # Fights
  - from:
      - "take the {weapon} from the chest at {at1}. then kill the {foe} behind the door at {at2} with it."
      - "kill the {foe} behind the door at {at2}, using the {weapon} from the chest at {at1}."
    to:
      - "the {foe} behind the door at {at2} has to be slain with the {weapon} from the chest at {at1}."
      - "arm yourself with the {weapon} from the chest at {at1}, and defeat the {foe} behind the door at {at2}."
      - "there is a {foe} behind the door at {at2}. get the {weapon} from the chest at {at1} and slay it."
      - "the chest at {at1} holds the {weapon}. use it on the {foe} behind the door at {at2}."
      - "behind the door at {at2} waits a {foe}. your weapon is the {weapon} in the chest at {at1}."
      - "before you fight the {foe} behind the door at {at2}, fetch the {weapon} from the chest at {at1}."
      - "with the {weapon} from the chest at {at1}, put an end to the {foe} behind the door at {at2}."

  # Building and lighting
  - from:
      - "place {block} at {places}. leave no other blocks standing."
      - "build a row of {block} in the cells {places}, and leave no other blocks standing."
      - "build a column of {block} in the cells {places}, and leave no other blocks standing."
      - "fill the cells {places} with {block}. leave no block of yours anywhere else."
    to:
      - "set {block} down at {places}, and nowhere else."
      - "at {places}, put {block}. build nothing more."
      - "there should be {block} at {places}. leave no other blocks standing."
      - "{places} are empty, and are to be {block}."
      - "using {block}, build on {places}. leave no block of yours anywhere else."
      - "the plan calls for {block} in the cells {places}."
      - "give the spaces {places} a block of {block} apiece."
  - from:
      - "light up the shed whose middle is at {at}."
      - "the shed around {at} is dark. give it some light."
      - "put light in the shed. the middle of its floor is at {at}."
    to:
      - "it is too dark inside the shed at {at}."
      - "brighten the hut that has its centre at {at}."
      - "{at} is the middle of a shed, which wants lighting."
      - "nobody can see in the shed centred on {at}. fix that."
      - "go to the shed at {at} and make it bright."
      - "a gloomy room stands around {at}. see that it is lit."
  - from: ["a torch gives 14, and 1 less with each step."]
    chance: 0.5
    to: [""]

  # Journeys
  - from: ["go to {at}, and stand on the {block} there.", "stand on the {block}, with your feet at {at}."]
    to:
      - "make your way to {at}, on top of the {block}."
      - "the {block} is under {at}. get onto it."
      - "cross over to the {block}, and finish at {at}."
      - "reach the {block} at {at}."
      - "your destination is {at}, above the {block}."
      - "there is a pad of {block} at {at}. walk there."
      - "end up at {at}, standing on the {block}."
  - from: ["do not get hurt.", "you lose if you are hurt."]
    chance: 0.5
    to: ["", "stay safe.", "any injury loses.", "mind that nothing harms you."]

  # Changed rules
  - from:
      - "in this world, {rock} drops {raw}, and {second}. get 1 {prize}."
      - "get 1 {prize}. two rules are different here: {rock} drops {raw}, and {second}."
      - "you need 1 {prize}. here, {rock} drops {raw}, and {second}."
    to:
      - "things are odd here, for {rock} drops {raw}, and {second}. obtain 1 {prize}."
      - "{rock} drops {raw}, and {second}. use that to make 1 {prize}."
      - "come by 1 {prize}, knowing that {rock} drops {raw}, and {second}."
      - "the usual rules have changed. {rock} drops {raw}, and {second}. bring me 1 {prize}."
      - "we want 1 {prize}. a tip: {rock} drops {raw}, and {second}."
      - "since {rock} drops {raw}, and {second}, you can have 1 {prize}. do it."

  # Making things
  - from:
      - "^make {n} {item}."
      - "^craft {n} {item}."
      - "^you need {n} {item}."
      - "^get {n} {item}."
      - "^obtain {n} {item}."
    chance: 0.6
    to:
      - "please put together {n} {item}."
      - "end up holding {n} {item}."
      - "the order is for {n} {item}."
      - "{n} {item} is wanted."
      - "see that you have {n} {item}."
      - "try to supply {n} {item}."
  - from: ["a log makes 4 planks, and 2 planks make 4 sticks."]
    chance: 0.6
    to: [""]
  - from: ["you have only what you carry."]
    chance: 0.6
    to: [""]
  - from: ["do not break the crafting table."]
    chance: 0.6
    to: [""]
  - from: ["you have {n1} seconds ({n2} ticks).", "you have {n1} seconds ({n2},{n3} ticks)."]
    chance: 0.65
    to: ["", "", "", "be quick."]

  # What an order is wrapped in
  - from: ["please ", "go to the field and ", "your chore is to "]
    chance: 0.6
    to:
      - ""
      - "now "
      - "kindly "
      - "i want you to "
      - "the owner asks you to "
      - "one thing is left to do today: "
      - "it is time to "
      - "you have been sent here to "
      - "help us out, and "
  - from: ["you lose if you break any ", "do not break any "]
    chance: 0.4
    to: ["you must not break any ", "take care not to break any ", "it is forbidden to break any "]

  # Single words
  - {from: ["break the "], chance: 0.2, to: ["mine the ", "smash the ", "dig out the ", "remove the "]}
  - {from: ["place a torch "], chance: 0.3, to: ["put a torch ", "stand a torch ", "set a torch "]}
  - {from: ["plant "], chance: 0.2, to: ["sow "]}
