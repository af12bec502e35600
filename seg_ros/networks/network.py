"""What every network has in common."""

from torch import nn

# Outputs that only the loss reads. Networks give them in training mode alone.
COARSE_LOGITS = "coarse_logits"
EDGE_LOGITS = "edge_logits"  # N x k x h x w: k guesses at the same edges
HINTS = "hints"  # a teacher's deep features, or a student's guess at them


class Network(nn.Module):
    """Takes normalised N x 3 x H x W colour, and depth if it uses it. Gives outputs by name."""

    size_multiple: int
    uses_depth = False
    finds_edges = False
    trains_with_branch_blocks = False

    @property
    def classifier(self) -> nn.Module:
        """The last convolution, whose input an edge head shares."""
        raise NotImplementedError
