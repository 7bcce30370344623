"""Knows the columns of the usual exports by name, and picks one for each field of a review."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from insightnet.errors import InsightNetError
from insightnet.mapping import CONSTANT, parse_rules

# These are no fields. The first two only go into a derived id, one way, to tell customers apart.
AUTHOR, ACCOUNT, STATE, PARENT = "author", "account", "state", "parent"
UNANNOUNCED = (AUTHOR, ACCOUNT, STATE, PARENT)
TEXT_FIELDS = ("text", "pros", "cons")

# For each field, names from the surest to the least sure. Names on one line are equally sure.
_NAMES = {
    "text": """text
        reviewtext reviewbody reviewcontent reviewstext verifiedreviews reviewdescription
        body content customerreview reviewcomment reviewmessage
        commentcontent
        review reviews comment comments feedback message
        avis commentaire bewertungstext kommentar comentario reseña
        description""",
    "title": """reviewtitle reviewheadline reviewstitle reviewheader reviewheading reviewsummary
        title
        headline summary subject heading titel titre titulo título""",
    "pros": "pros pro positives",
    "cons": "cons con negatives",
    "rating": """reviewrating reviewscore reviewstars reviewsrating
        rating
        starrating imrating ratingvalue ratingscore
        stars star overall overallrating ratings userrating
        score sterne""",
    "created_at": """createdat
        reviewsubmitdateandtime reviewcreatedutc reviewcreationdate unixreviewtime commentdategmt
        reviewdate reviewsdate datepublished datecreated reviewedat reviewedon
        date
        submittedat submissiontime postedat created createddate
        timestamp publishedat commentdate
        datetime time at reviewtime updated datum fecha""",
    "updated_at": "updatedat\nreviewlastupdatedateandtime",
    "review_id": "reviewid\nreviewsid\nid\ncommentid\nreviewlink",
    "product_id": """producthandle
        productid
        asin productasin packagename appid businessunitid commentpostid
        parentasin asins productsku sku itemid clothingid
        product app""",
    "product_name": "productname\nproducttitle\nappname itemname",
    "brand": "brand",
    "category": "category\nproductcategory",
    "language": "language\nreviewlanguage reviewerlanguage\nlang",
    "deleted": "deleted",
    "metadata": "metadata",
    ACCOUNT: "reviewerid userid customerid reviewconsumeruserid profilelink",
    AUTHOR: """revieweremail email commentauthoremail
        author authorname reviewer reviewername username displayname commentauthor profilename""",
    STATE: "commentapproved\nstate status curated",
    PARENT: "commentparent",
}
_KNOWN = {
    name: (field, rank)
    for field, lines in _NAMES.items()
    for rank, line in enumerate(lines.splitlines())
    for name in line.split()
}
_MUST_BE_SURE = ("text", "rating", "created_at", "review_id")


@lru_cache(4096)
def name_key(column: str) -> str:
    """Case, spacing, punctuation and the App Store's `.label` don't tell names apart."""
    return re.sub(r"[\W_]+", "", column.removesuffix(".label").casefold())


def is_about_product(column: str) -> bool:
    return _KNOWN.get(name_key(column), ("",))[0] in ("product_id", "product_name", "brand")


def recognised(columns: Iterable[str], rules: Sequence[str]) -> int:
    """How many of `columns` have a known or mapped name, or 0 if none holds a review's text."""
    names = {name_key(column) for column in columns}
    given = {field: name_key(source) for field, source in parse_rules(rules).items()}
    fields = {_KNOWN[name][0] for name in names if name in _KNOWN} - {*given, STATE}
    fields |= {field for field, name in given.items() if name in names}
    return len(fields) if fields.intersection(TEXT_FIELDS) else 0


def spelt_as(columns: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """`given`, with each source that names one of `columns` in that column's own spelling."""
    spelt = {name_key(column): column for column in reversed(columns)}
    return {
        field: source
        if source in columns or source.startswith(CONSTANT)
        else spelt.get(name_key(source), source)
        for field, source in given.items()
    }


def choose(columns: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """Each field's source: the `given` one, else the surest column."""
    chosen = spelt_as(columns, given)
    candidates: dict[str, list[tuple[int, str]]] = {}
    for column in columns:
        field, rank = _KNOWN.get(name_key(column), ("", 0))
        is_taken = column in chosen.values() and field in ("title", *TEXT_FIELDS)
        if field and field not in given and not is_taken:
            candidates.setdefault(field, []).append((2 * rank + (column != field), column))
    for field, ranked in candidates.items():
        first, *rivals = [column for rank, column in ranked if rank == min(ranked)[0]]
        if rivals and field in _MUST_BE_SURE:
            raise InsightNetError(
                f"both {first!r} and {rivals[0]!r} could be the {field}: "
                f"settle it with --map {field}=COLUMN"
            )
        chosen[field] = first
    return chosen


def paths(record: Mapping[str, object], depth: int = 3) -> Iterable[str]:
    """The columns of a JSON record: a path to each value that isn't an object."""
    for key, value in record.items():
        if isinstance(value, dict) and depth > 1 and key.strip().lower() != "metadata":
            yield from (f"{key}.{path}" for path in paths(value, depth - 1))
        else:
            yield key
