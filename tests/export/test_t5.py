import torch

from export.t5 import PositionBias


def buckets(net, offsets, bidirectional):
    bias = PositionBias(net.bundle.manifest.architecture, bidirectional=bidirectional)
    bias.table[:, 0] = torch.arange(32)
    return bias(torch.tensor([[offsets]]))[0, 0, 0].tolist()


def test_positions_fall_in_t5s_buckets(net):
    offsets = [-999, -91, -90, -17, -12, -11, -7, 0, 1, 8, 999]
    assert buckets(net, offsets, True) == [15, 15, 14, 10, 9, 8, 7, 0, 17, 24, 31]
    assert buckets(net, [-999, -20, -15, 0, 5], False) == [31, 17, 15, 0, 0]
