"""English words that say nothing of what an opinion is about, and the words that are left."""

import re
import unicodedata
from functools import lru_cache

import snowballstemmer

_FUNCTION_WORDS = """
a about above according across actual actually after again against ago ahead all almost alone along
already also although altogether always am among an and another any anybody anyhow anymore anyone
anything anyway anyways anywhere apparently are around as at away back basically be became because
become becomes been before behind being below besides between beyond bit both but by can cannot
cant certain certainly could couple definitely despite did didnt do does doesnt doing done dont
down due during each eg eight either else enough entire entirely especially etc even eventually
ever every everybody everyone everything except fairly far few finally first five for four from
further generally get gets getting give given gives giving go goes going gone gonna got gotten had
half has have having he her here hers herself him himself his honestly how however i if im in
indeed instead into is isnt it its itself ive just kind kinda last lately later least less let lets
likely literally little lot lots made mainly make makes making many may maybe me might mine more
most mostly much must my myself near nearly neither never next nine no nobody none nor not nothing
now obviously of off often oh ok okay on once one ones only onto or other others otherwise our ours
ourselves out over overall own particular particularly per perhaps personally plus possible
possibly pretty probably put quite rather really said same say saying says second seem seemed seems
seven several shall she should simply since six slightly so some somebody somehow someone something
sometimes somewhat soon sort still such sure ten than that thats the their theirs them themselves
then there therefore these they third this those though three through throughout thus till to today
together too toward towards truly twice two u under unless until up upon us usually very via was
wasnt way we well were what whatever when whenever where whether which while who whole whom whose
why will with within without wont would yeah yes yet you your yours yourself
"""
# Verdicts, and what people do and feel about any purchase at all.
_GENERIC_WORDS = """
absolute absolutely adequate adore alright amaze amazed amazing amazingly annoy annoying appreciate
average avoid awesome awful bad badly best better beware bother bought brilliant bummer buy buyer
choice complain complaint con cons crap crappy decent delighted delightful disappoint
disappointment disaster disgusting dislike dissatisfied downside drawback dreadful enjoy enjoyable
excelent excellent exceptional exceptionally excited experience extremely fab fabulous fail
fantastic favorite favourite find flawless flawlessly found frustrating garbage glad good great
greatest guess happier happy hate highly hope horrible horribly idea impress impressive incredible
incredibly issue item junk know like lol lousy love lovely luck marvelous mediocre meh merchandise
mistake nice nicely notch opinion outstanding perfect perfection perfectly phenomenal pleasant
pleasantly please pleased pleasure poor poorly pro problem purchase rate rating recomend recommend
recommendation regret review reviewer ridiculous rubbish sad sadly satisfactory satisfied satisfy
seriously sorry spectacular star stellar stuff suck super superb superior surprise surprisingly
terrible terribly terrific thank thanks thing think thought thrilled thumbs total totally trash
tried trouble try unbelievable unfortunately unhappy want winner wish wonderful wonderfully worse
worst wow yay
"""
# The same, but only in this form: "cooling" and "position" are subjects.
_GENERIC_FORMS = """
completely cool fine negative negatives positive positives product products top
"""
# They narrow a subject, as in "wait time" and "easy to use", but are none alone.
_WEAK_WORDS = """
able add allow ask beat begin believe blow bring brother brought call came care case change charm
check child city come company compare consider dad daughter day deal decide die different eat end
exactly exceed expect expectation extra fact family feel felt friend full gem guy hand happen hard
hear help high hour huge husband include job keep kid leave left life live long longer low major
man matter mean meet mind minute mom month morning mother move need new night normal notice number
offer old open order part past pay people person pick piece place plan play plenty point prefer
provide real reason receive regular result right ruin run second see set share sister son spend
spot stand start stay step stop store suggest suppose take talk tell time told tonight took town
trust turn type understand use used user visit wanted week went wife world worry wrong year zero
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())

_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
_NOT_HEAVY = re.compile(r"\b(is|it's|are|very|so|super|and) light\b(?! ?-?weight)")
"""After these, "light" is no lamp."""
_CONTRACTION = re.compile(r"^.*n't$|'[a-z]+$")


@lru_cache(2**16)
def stem(word: str) -> str:
    """Equal for "zipper" and "zippers", and for "comfort" and "comfortable"."""
    return str(snowballstemmer.stemmer("english").stemWord(word))


def words_of(text: str) -> list[str]:
    """In lower case and without figures. "won't" becomes "not", and "it's" becomes "it"."""
    plain = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    plain = _NOT_HEAVY.sub(r"\1 lightweight", plain)
    return [_CONTRACTION.sub("", word) or "not" for word in _WORD.findall(plain)]


def is_content(word: str) -> bool:
    return len(word) > 1 and word not in FUNCTION_WORDS and not is_generic(word)


def is_generic(word: str) -> bool:
    return word in _GENERIC or stem(word) in _GENERIC_STEMS


def is_weak(word: str) -> bool:
    return stem(word) in _WEAK_STEMS


@lru_cache(2**16)
def name_stems(name: str) -> frozenset[str]:
    """Equal for two spellings of one name, such as "zippers" and "Zipper", in any word order."""
    words = re.findall(r"[^\W_]+", name.casefold())
    return frozenset(stem(word) for word in words if word not in _LINKS) or frozenset([name])


_LINKS = frozenset(["a", "an", "and", "for", "of", "the"])
_GENERIC = frozenset(_GENERIC_FORMS.split())
_GENERIC_STEMS = frozenset(map(stem, _GENERIC_WORDS.split()))
_WEAK_STEMS = frozenset(map(stem, _WEAK_WORDS.split()))
