"""The heads: from a segment's encoding and its neighbours' to topics, polarities and traits."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from insightnet.languages.encoder import POOLED_LAYERS, WIDTH
from insightnet.languages.inputs import FIELD_KINDS
from insightnet.model.network import Trait
from insightnet.taxonomy import POLARITIES, Topic

FEATURES = len(POOLED_LAYERS) * WIDTH
SEGMENT_WIDTH = 320
HIDDEN_WIDTH = 384
INPUT_DROPOUT = 0.25
DROPOUT = 0.15
_FEATURE_SCALE = 4.0
"""The encoder's features spread by about a quarter."""
_RARE = -6.0
"""A topic's first logit: about one segment in four hundred is on it."""
_BARRED = -30.0


class HeadsNetwork(nn.Module):
    """Its input is a `HeadsInput`. The `topic_*` parameters have a row for each topic."""

    barred: Tensor

    def __init__(self, topics: Sequence[Topic], terms: int) -> None:
        super().__init__()
        self.centre = nn.Parameter(torch.zeros(FEATURES), requires_grad=False)
        self.segment = nn.Linear(FEATURES, SEGMENT_WIDTH)
        self.field = nn.Embedding(len(set(FIELD_KINDS.values())), SEGMENT_WIDTH)
        self.term = nn.Embedding(terms + 1, len(Trait) + 1, padding_idx=0)
        """What a term adds to each trait, and to the odds of praise."""
        self.context = nn.Linear(4 * SEGMENT_WIDTH, HIDDEN_WIDTH)
        self.traits = nn.Linear(HIDDEN_WIDTH, len(Trait))
        self.polarity = nn.Linear(HIDDEN_WIDTH, len(POLARITIES))
        # Topics also read the sentence embedding, so a new one can be learned with all else fixed.
        self.topic_weight = nn.Parameter(torch.zeros(len(topics), HIDDEN_WIDTH + WIDTH))
        self.topic_bias = nn.Parameter(torch.full((len(topics),), _RARE))
        self.topic_leaning = nn.Parameter(torch.zeros(len(topics), HIDDEN_WIDTH))
        """How much likelier this topic is praised than the segment's other topics."""
        nn.init.zeros_(self.field.weight)
        nn.init.zeros_(self.term.weight)
        allowed = torch.tensor([[p in t.polarities for p in POLARITIES] for t in topics])
        self.register_buffer("barred", ~allowed * _BARRED, persistent=False)

    def forward(
        self, features: Tensor, fields: Tensor, terms: Tensor, reviews: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of topics, log-probabilities of each topic's polarities, and logits of traits."""
        standard = (features - self.centre) * _FEATURE_SCALE
        standard = functional.dropout(standard, INPUT_DROPOUT, self.training)
        wording = self.term(terms).sum(dim=1)
        own = self._active(self.segment(standard) + self.field(fields))
        hidden = self._active(self.context(_with_context(own, reviews)))
        about = torch.cat([hidden, standard[:, -WIDTH:] / 4], dim=1)
        topics = functional.linear(about, self.topic_weight, self.topic_bias)
        leaning = (functional.linear(hidden, self.topic_leaning) + wording[:, -1:])[:, :, None]
        polarities = self.polarity(hidden)[:, None] + functional.pad(leaning, (0, 2)) + self.barred
        traits = self.traits(hidden) + wording[:, :-1]
        return topics, polarities.float().log_softmax(dim=2), traits

    def _active(self, states: Tensor) -> Tensor:
        return functional.dropout(functional.gelu(states), DROPOUT, self.training)


def _with_context(own: Tensor, reviews: Tensor) -> Tensor:
    """Each segment beside the one before it, the one after it, and its review's mean."""
    together = (reviews[:, None] == reviews[None, :]).to(own.dtype)
    places = torch.arange(reviews.shape[0])
    gaps = places[:, None] - places[None, :]
    weights = (together * (gaps == 1), together * (gaps == -1), together / together.sum(1)[:, None])
    return torch.cat([own, *(weight @ own for weight in weights)], dim=1)
