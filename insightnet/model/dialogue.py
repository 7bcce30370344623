"""The decoder's state for one batch: the encoder's memory, and the cache of the steps so far."""

from dataclasses import dataclass

import numpy as np

from insightnet.model import prompts
from insightnet.model.bundle import Architecture
from insightnet.model.network import Asked, Decoded, Network, State
from insightnet.model.windows import Ints


@dataclass
class Dialogue:
    network: Network
    memory: State
    cache: State
    chains: Ints
    depths: Ints

    @classmethod
    def begin(cls, network: Network, shape: Architecture, memory: State, rows: int) -> "Dialogue":
        empty = np.zeros((rows, shape.heads, 0, shape.head_width), np.float32)
        no_steps = np.zeros((rows, 0), np.int64)
        return cls(network, memory, [empty] * 2 * shape.decoder_layers, no_steps, no_steps)

    def ask(self, steps: prompts.Steps) -> Decoded:
        asked = Asked(steps.inputs, steps.bags, prompts.distances(steps, self.chains, self.depths))
        answer = self.network.decode(asked, self.memory, self.cache)
        self.cache = answer.cache
        self.chains = np.concatenate([self.chains, steps.chains], axis=1)
        self.depths = np.concatenate([self.depths, steps.depths], axis=1)
        return answer

    def only(self, rows: list[int]) -> "Dialogue":
        """A copy with these rows alone. The network must be `on_host`."""
        memory, cache = ([array[rows] for array in arrays] for arrays in (self.memory, self.cache))
        return Dialogue(self.network, memory, cache, self.chains[rows], self.depths[rows])
