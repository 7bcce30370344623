"""What customers talk about in any trade. It names and places topics, and never creates one."""

from export.taxonomy.words import name_stems, stem, words_of

OTHER = "other"
"""The L1 of a topic that fits no heading."""

# Words that imply a feature without naming it, as Opinion Observer's "heavy" implies "weight".
_IMPLYING = {
    "price": "affordable, cheap, cheaper, cost, expensive, inexpensive, overpriced, pricey, bucks",
    "value for money": "bargain, investment, money, value, waste, waste of money, worth",
    "size": "big, bigger, compact, large, larger, small, smaller, tiny",
    "weight": "heavier, heavy, light weight, lighter, lightweight",
    "length": "short, shorter",
    "thickness": "thin",
    "fit": "loose, snug, tight",
    "comfort": "comfy, uncomfortable",
    "softness": "soft",
    "warmth": "warm",
    "appearance": "attractive, beautiful, cute, elegant, gorgeous, look, stylish, ugly",
    "sturdiness": "flimsy, rugged, solid, stable, strong, wobbly",
    "durability": "break, broke, broken, lasted",
    "build quality": "build, built, construction",
    "reliability": "dependable, unreliable",
    "accuracy": "accurate, inaccurate, precise",
    "effectiveness": "useless, work",
    "performance": "perform",
    "loading": "load",
    "versatility": "versatile",
    "convenience": "handy, inconvenient",
    "portability": "portable",
    "adjustability": "adjust, easy to adjust",
    "ease of use": "difficult, ease, easier, easily, easy, easy to use, intuitive, simple",
    "setup": "easy to install, easy to set, install",
    "assembly": "easy to assemble",
    "ease of cleaning": "easy to clean",
    "speed": "fast, faster, prompt, quick, slow",
    "sound": "audio",
    "noise": "loud, noisy, quiet",
    "brightness": "dim",
    "screen": "display",
    "pictures": "image, photo",
    "taste": "bland, delicious, flavor, flavour, tasteless, tasty, yum, yummy",
    "freshness": "stale",
    "smell": "fragrance, odor, scent",
    "cleanliness": "clean, dirty, filthy, spotless",
    "atmosphere": "ambiance, ambience, cozy, relax, romantic, vibe",
    "crowding": "crowd",
    "staff": "employees, waiter, waitress, waitstaff",
    "friendliness": "courteous, polite, rude, unfriendly, welcoming",
    "attentiveness": "inattentive",
    "delivery": "arrive, deliver, shipping",
    "as described": "advertised, description",
    "cancellation": "cancel",
    "crashes": "freeze",
    "bugs": "buggy, glitch, glitchy",
}

# Each L1 and L2, with words that belong under it.
_HEADINGS = {
    "performance": {
        "function": """effectiveness, performance, speed, accuracy, reliability, features,
            versatility, limits, stopped working, loading""",
        "power": "power, battery, battery life, charging, plug",
        "connectivity": "signal, connection, compatibility, bluetooth, wifi, internet",
        "capacity": "capacity, storage, space, gb",
        "sound": "sound, volume, tone, noise, music, bass, recording, tuning, distortion",
        "picture and light": "picture, photos, screen, display, video, brightness, light",
        "temperature": "temperature, heat, cooling, warmth, air conditioning",
    },
    "ease of use": {
        "everyday use": "ease of use, convenience, controls, buttons, adjustability, portability",
        "setup and care": "setup, instructions, assembly, ease of cleaning, maintenance",
    },
    "design and build": {
        "quality": "quality, build quality, durability, sturdiness, damage, leak, bending",
        "materials": "material, plastic, metal, fabric, leather, wood, finish",
        "parts": """parts, screws, zipper, lid, handle, grip, lock, clip, pockets, stitching,
            keyboard, ports""",
        "appearance": "design, appearance, color, style",
        "size and fit": "size, fit, weight, length, width, thickness",
        "comfort": "comfort, softness, cushioning, feet",
    },
    "food and drink": {
        "food": "food, meal, taste, freshness, breakfast, dinner, ingredients",
        "dishes": "dishes, dessert, meat, fish, seafood, pizza, pasta, salad, bread, soup",
        "menu": "menu, portions, specials",
        "drinks": "drinks, wine, beer, coffee, cocktails",
    },
    "health and care": {
        "health": "health, pain, sleep, safety, side effects",
        "personal care": "skin, hair, smell",
    },
    "price and value": {
        "price": "price, value for money, discount",
        "charges": "fees, payment, billing, invoices, subscription, premium, scam",
    },
    "order and delivery": {
        "delivery": "delivery, packaging, late, courier",
        "order": "order, missing, seller, as described, availability",
    },
    "service": {
        "staff and support": """service, customer service, support, staff, friendliness,
            attentiveness, manager, waiting time, response, reservation, reception""",
        "returns": "refund, returns, warranty, replacement, cancellation",
    },
    "premises": {
        "atmosphere": "atmosphere, decor, crowding, seating, table",
        "location": "location, neighborhood, view, beach, parking",
        "rooms and facilities": """room, bed, bathroom, shower, cleanliness, lobby, pool, gym,
            elevator""",
    },
    "software": {
        "stability": "updates, crashes, bugs, errors",
        "app experience": "software, website, interface, ads, notifications, chat, messages",
        "account and data": "login, account, verification, privacy, files, sync, backup",
    },
    "content": {
        "entertainment": "story, characters, fun, games, content",
        "learning": "lessons, studying, teacher, exams, information",
    },
}


def _entries(listed: str) -> list[str]:
    return [" ".join(entry.split()) for entry in listed.split(",")]


HEADINGS = {(l1, l2): _entries(words) for l1 in _HEADINGS for l2, words in _HEADINGS[l1].items()}
FEATURES = frozenset(_IMPLYING)
_FEATURE_OF = {
    name_stems(phrase): feature
    for feature, phrases in _IMPLYING.items()
    for phrase in (feature, *_entries(phrases))
}
SUBJECT_STEMS = frozenset(
    stem(word) for names in HEADINGS.values() for word in words_of(" ".join(names))
).union(*_FEATURE_OF)
"""Of all the words above."""


def feature_of(name: str) -> str:
    """The feature that `name` implies, or else `name`."""
    return _FEATURE_OF.get(name_stems(name), name)
