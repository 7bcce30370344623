"""What a request asks for, apart from the phrases that any request may be put in."""

import re
import unicodedata
from typing import NamedTuple

from insightnet.markup import strip_markup

# All words here are folded as `_words` folds them. Vietnamese keeps its marks, which tell words
# apart, and gives the commonest again without them.
_FILLER = {
    "en": """a able about absolutely actually add added adding address advice advise again all
        allow allowed already also always am amazing an and another any anyone anything are as
        ask at available avoid away awesome back be because been before being believe best better
        bit both bring but buy buying by came can cant careful change changed come comes
        complaint consider cool could definitely did do does doing done else enough especially
        even ever every everything feature feel few find first fix fixed fixes fixing for from
        future get gets getting give go going good got great guess guys had has have having he
        help helpful her here highly his honestly hope hopefully hoping how however i id idea if
        ill im improve improved improvement improvements in include included includes instead
        into is issue issues it its ive just keep kind know least let like liked little ll look
        looking lot love loved made make makes making may maybe me might much must my need needed
        needs next nice note now of offer offered order on one ones only opinion option options
        or other our out over overall perfect perhaps personally please pls plz possible possibly
        prefer preferred probably problem problems product provide put rather really recommend
        recommendation recommended request said say see she should slightly so some someone
        something soon still strongly stuff such suggest suggestion suggestions sure tad take
        than thank thanks that thats the their them then there theres these they theyd thing
        things think this those though tip to too try trying u until us use used using version
        very want wanted wants was way we well were what when where which while who why will wish
        wished wishing with work would wouldve you youd youll your youre app apps item devs
        developers""",
    "vi": """ạ à ad admin ai app bạn bị cái các cần cho chỉ chút có của cũng dùng đã để đề đi
        được em gì góp hãy hi hy hơi hơn khi khuyên là làm lại lần luôn mà mình mong một mọi muốn
        mua này nên nếu nghị nha nhà nhé nhưng những người nữa ơi phải phẩm ra rất sản sau sẽ
        shop sớm ta thể thêm thì tôi tốt tuyệt ước và vào về với vọng vời xin xuất ý ban cac can
        co cua de duoc hay hon la minh mot muon nay nen neu nhe nua se them thi toi uoc va voi
        vong""",
    "es": """a aconsejo agregar agreguen al algo anadan anadir bien bueno como compren comprar
        con de deberia deberian del el en es esta estaria este esto favor fuera genial gustaria
        hacer hagan hubiera incluir incluyan incluyera la las le lo los me mejor mi muy o ojala
        para pero poco podria podrian por producto que recomiendo se ser seria si solo su sugiero
        tener tuviera un una viniera y""",
    "de": """aber am an auch auf besser bisschen bitte das dass dem den der die ein eine einem
        einen einer empfehle empfehlen es etwas fur gabe geben gern gerne gewunscht gut haben
        hatte hersteller ich im in ist kaufen konnte konnten man mir mit noch nur oder produkt
        schon sein sich sie sollte sollten tipp toll um unbedingt und von ware waren wenn werden
        wunsche wunschen wunschenswert wunschte wurde zu""",
    "fr": """a acheter aime aimerais ait ajouter ajoutez au aurais aurait aux avec avoir bien c
        ca ce conseille d dans de des devrait devraient du en est et etre faudrait faut il ils j
        je l la le les mais merci mieux on ou peu plait pour pourrait produit qu que recommande s
        serait si soit souhaite souhaiterais super sur un une vous y""",
}
_ALTERNATIVES = (
    (
        "bigger larger wider up grande grandes grosser grand lớn rộng",
        "smaller narrower down pequeno pequena kleiner petit petite nhỏ",
    ),
    ("longer taller largo larga langer long longue dài", "shorter corto corta kurzer court ngắn"),
    ("thicker heavier dicker schwerer dày nặng", "thinner lighter dunner leichter mỏng nhẹ"),
    ("louder brighter stronger lauter heller", "quieter dimmer darker weaker leiser dunkler"),
    ("firmer harder stiffer tighter", "softer looser"),
    ("faster quicker schneller nhanh", "slower langsamer chậm"),
    ("higher raise", "lower"),
    ("warm warmer hot hotter", "cold colder cooler"),
    (
        "black negro schwarz noir đen",
        "white blanco weiss blanc trắng",
        "red rojo rot rouge đỏ",
        "blue azul blau bleu",
        "green verde grun vert",
        "pink rosa hồng",
        "purple",
        "yellow",
        "brown",
        "gray grey gris grau xám",
    ),
)
_MORE = "add adding back extra include increase more restore mas mehr plus thêm tăng"
_LESS = """avoid cut decrease delete deleting disable ditch dont eliminate fewer less never no not
    reduce reducing remove removed removing rid shouldnt stop without didnt wasnt wouldnt
    eliminar eliminen menos quitar quiten sin entfernen kein keine nicht ohne weniger enlever moins
    ne pas sans supprimer supprimez bỏ bớt đừng giảm không xóa xoá"""

_WORD = re.compile(r"[^\W_]+")
_MARKS = re.compile("['’\u0300-\u036f]")
_FILLERS = {language: frozenset(words.split()) for language, words in _FILLER.items()}
_AMOUNTS = dict.fromkeys(_MORE.split(), 1) | dict.fromkeys(_LESS.split(), 2)
_CHOICES = {
    word: (axis, choice)
    for axis, alternatives in enumerate(_ALTERNATIVES)
    for choice, words in enumerate(alternatives, 1)
    for word in words.split()
}


class Wording(NamedTuple):
    subject: tuple[str, ...]
    """The words that say what is wanted, sorted. There are none in "please fix it"."""
    choices: tuple[int, ...]
    """The alternative named on each axis, or 0. "A size up" is not "a size down"."""


def has_filler_list(language: str) -> bool:
    return language in _FILLERS


def wording(text: str, language: str) -> Wording:
    words = _words(text, language)
    choices = [0] * (len(_ALTERNATIVES) + 1)  # The last is for more or less.
    for word in reversed(words):  # The first counts: "smaller, as the bigger one is too heavy".
        if word in _CHOICES:
            axis, choice = _CHOICES[word]
            choices[axis] = choice
        choices[-1] = _AMOUNTS.get(word, choices[-1])
    filler = _FILLERS.get(language, frozenset())
    subject = {word for word in words if word not in filler and word not in _AMOUNTS}
    return Wording(tuple(sorted(subject)), tuple(choices))


def _words(text: str, language: str) -> list[str]:
    plain = strip_markup(text).text.casefold()
    if language == "fr":
        plain = re.sub("['’]", " ", plain)
    return _WORD.findall(
        _MARKS.sub("", unicodedata.normalize("NFC" if language == "vi" else "NFD", plain))
    )
