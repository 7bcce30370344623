"""What the shipped model makes of hard language. None of these sentences was trained on.

After each sentence, `+topic` and `-topic` must be found, and `!` before either says it must not be.
"""

import pytest

BEHAVIOURS = {
    "negation": """
        The chair is not comfortable. | -comfort, !+comfort
        It isn't heavy at all. | +weight, !-weight
        This bottle never leaks. | +leaking, !-leaking
        The instructions were not hard to follow. | +instructions, !-instructions
        I can't say the battery lasts long. | -battery life, !+battery life
        Setup could not be easier. | +setup, !-setup
        The fabric is anything but soft. | -softness, !+softness
        It has no weird smell. | +odor, !-odor
        Not worth the money. | -value for money, !+value for money
        The screen isn't bad at all, really sharp. | +display quality, !-display quality""",
    "contrast": """
        It tastes great, but it costs too much. | +taste, -price
        Although it is heavy, the sound is superb. | -weight, +sound quality
        Delivery was slow; however, support was very helpful. | -delivery speed, +customer support
        Despite the low price it is really well made. | +build quality, !-build quality
        Lovely color, shame about the stitching. | +color, -stitching
        The camera is excellent while the battery is poor. | +camera quality, -battery life
        Easy to assemble yet wobbly. | +assembly, -sturdiness
        I expected it to be noisy, but it is very quiet. | +operating noise, !-operating noise
        Everything is fine except the zipper, which sticks. | -zipper, !+zipper
        Runs small, though the material is lovely. | -too small, +material quality""",
    "comparison": """
        My old kettle leaked all the time. This one doesn't leak. | +leaking, !-leaking
        Much quieter than my last fan. | +operating noise, !-operating noise
        The battery is far worse than on my previous phone. | -battery life, !+battery life
        Unlike the flimsy one I had before, this is sturdy. | +sturdiness, !-sturdiness
        Other brands gave me a rash, but this one is gentle. | +skin irritation, !-skin irritation
        The cheaper model sounds better than this one. | -sound quality, !+sound quality
        My previous pair was uncomfortable. These are so comfortable. | +comfort, !-comfort
        It is heavier than the one it replaced, too heavy. | -weight, !+weight
        The last router I owned kept dropping the wifi. I bought this on Monday. | !-wireless signal
        Tastes better than the big brand. | +taste, !-taste""",
    "no complaints": """
        No complaints about the battery life. | +battery life, !-battery life
        No complaints about the sound. | +sound quality, !-sound quality
        I have had no issues with the bluetooth. | +bluetooth, !-bluetooth
        Can't complain about the price. | +price, !-price
        No problems with the installation. | +setup, !-setup
        I can't fault the customer service. | +customer support, !-customer support
        Nothing wrong with the fit. | +fit, !-fit
        Zero trouble with overheating. | !-overheating
        My only complaint is the price. | -price, !+price
        No complaints about the delivery time. | +delivery speed, !-delivery speed""",
    "typos": """
        very confortable shoes | +comfort
        the batery dies realy fast | -battery life
        way to expensiv | -price
        tastes delicous | +taste
        the ziper broke on day one | -zipper
        easy to instal | +setup
        terible custmer service | -customer support
        sound qualty is awsome | +sound quality
        arived very quikly | +delivery speed
        it stoped workin after a week | -stopped working""",
    "capitals": """
        THE ZIPPER BROKE AFTER TWO DAYS!!! | -zipper
        VERY COMFORTABLE AND SOFT | +comfort, +softness
        The App Crashes Every Time I Open It | -crashes and bugs
        WAY TOO SMALL | -too small
        tHe bAtTeRy LaStS fOrEvEr | +battery life""",
    "emoji": """
        Battery life 👎 | -battery life
        Camera 😍😍 | +camera quality
        So comfy 🥰 but it leaks 😡 | +comfort, -leaking
        🚚 arrived really fast 👍 | +delivery speed
        The taste 🤢 | -taste""",
}
MIN_SHARE = 0.8


def signed(event):
    return {f"{'+' if i.polarity == 'positive' else '-'}{i.l3}" for i in event.insights}


@pytest.mark.parametrize("behaviour", BEHAVIOURS)
def test_most_sentences_of_each_kind_are_read_rightly(net, behaviour):
    cases = [line.strip().split(" | ") for line in BEHAVIOURS[behaviour].strip().splitlines()]
    wrong = {
        text: found
        for (text, rules), found in zip(
            cases, map(signed, net.analyze(t for t, _ in cases)), strict=True
        )
        if any((rule.lstrip("!") in found) == rule.startswith("!") for rule in rules.split(", "))
    }
    assert len(cases) - len(wrong) >= MIN_SHARE * len(cases), wrong


@pytest.mark.parametrize(
    ("review", "expected"),
    [
        ({"cons": "heavy"}, {"-weight"}),
        ({"pros": "battery life"}, {"+battery life"}),
        ({"cons": "battery life"}, {"-battery life"}),
        ({"pros": "price, taste", "cons": "the zipper"}, {"+price", "+taste", "-zipper"}),
        ({"text": "It is very quiet.", "cons": "price"}, {"+operating noise", "-price"}),
    ],
)
def test_pros_and_cons_give_the_polarity(net, review, expected):
    assert signed(net.analyze(review)[0]) == expected


@pytest.mark.parametrize("field", ["pros", "cons"])
@pytest.mark.parametrize(
    "nothing", ["none", "None so far!", "N/A", "nothing", "Can't think of any"]
)
def test_an_empty_answer_gives_nothing(net, field, nothing):
    (event,) = net.analyze({field: nothing})
    assert (event.insights, event.complaint, event.suggestions) == ([], False, [])


def test_a_field_never_gets_the_other_polarity(net):
    (event,) = net.analyze({"pros": "the zipper broke at once", "cons": "it is very comfortable"})
    fields = {(v.field, i.polarity) for i in event.insights for v in i.verbatims}
    fields |= {(s.field, s.sentiment) for s in event.segments}
    assert not fields & {("pros", "negative"), ("cons", "positive")}
