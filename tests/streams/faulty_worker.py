"""The command line with a model that a review can make raise, hang, or break for good."""

import time

from insightnet.cli import main
from insightnet.model.engine import Engine

sound_find = Engine.find
broken = []


def find(self, reviews):
    text = " ".join(review["text"] or "" for review in reviews)
    if "BREAK" in text:
        broken.append(True)
    if "HANG" in text:
        time.sleep(600)
    if broken or "POISON" in text:
        raise RuntimeError("broken" if broken else text)
    return sound_find(self, reviews)


if __name__ == "__main__":
    Engine.find = find
    main()
