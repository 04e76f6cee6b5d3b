"""Stand-ins for the layers that filter by a fixed matrix. Those that project first take sparse features."""

import torch
from torch import Tensor
from torch_geometric.nn import APPNP, GCN2Conv, SGConv

from gnnbench.fast.convs import gcn_matrix
from gnnbench.fast.dense import add_bias, linear
from gnnbench.fast.stand_in import ConvStandIn, sums_messages
from gnnbench.graph.block import Block
from gnnbench.graph.operators import adjacency, scaled_laplacian
from gnnbench.graph.sparse import Matrix, first_rows, project
from gnnbench.models.spectral import Cheb, Propagate


class FastPropagate(ConvStandIn, Propagate):
    takes_sparse = False

    def forward(self, x: Tensor, block: Block) -> Tensor:  # type: ignore[override]
        return block.matrix(adjacency, self.normalization, self.loop_weight) @ x


class FastCheb(ConvStandIn, Cheb):
    """Sums T_k(L) x W_k by Clenshaw's recurrence, which multiplies only projected features by L."""

    hops = None

    def forward(self, x: Matrix, block: Block) -> Tensor:  # type: ignore[override]
        laplacian = block.matrix(scaled_laplacian, self.normalization)
        constant_term, *terms = [lin(x) for lin in self.lins]
        if not terms:
            return add_bias(constant_term, self.bias)
        current = terms.pop()
        previous: Tensor | int = 0
        for term in reversed(terms):
            following = torch.add(term - previous, laplacian @ current, alpha=2)
            previous = current
            current = following
        return add_bias(constant_term - previous + laplacian @ current, self.bias)


class FastSGC(ConvStandIn, SGConv):
    hops = None

    def forward(self, x: Matrix, block: Block) -> Tensor:
        matrix = gcn_matrix(block, self.add_self_loops)
        out = project(x, self.lin.weight)
        for _ in range(self.K):
            out = matrix @ out
        return add_bias(out, self.lin.bias)


class FastAPPNP(ConvStandIn, APPNP):
    hops = None
    takes_sparse = False

    @staticmethod
    def supports(layer: APPNP) -> bool:
        return sums_messages(layer) and layer.normalize and layer.dropout == 0

    def forward(self, x: Tensor, block: Block) -> Tensor:
        matrix = gcn_matrix(block, self.add_self_loops)
        teleport = self.alpha * x
        for _ in range(self.K):
            x = torch.add(teleport, matrix @ x, alpha=1 - self.alpha)
        return x


class FastGCNII(ConvStandIn, GCN2Conv):
    takes_sparse = False

    @staticmethod
    def supports(layer: GCN2Conv) -> bool:
        shares_weights = layer.weight2 is None
        return sums_messages(layer) and layer.normalize and shares_weights and layer.alpha < 1

    def forward(self, x: Tensor, block: Block, x_0: Tensor) -> Tensor:
        # This is ((1 - alpha) A x + alpha x_0) ((1 - beta) I + beta W). The factor 1 - alpha is moved into the
        # small weight matrix, which spares a pass over the states.
        identity = torch.eye(self.channels, device=x.device)
        weight = identity.lerp(self.weight1, self.beta) * (1 - self.alpha)
        mixed = gcn_matrix(block, self.add_self_loops) @ x
        mixed.add_(first_rows(x_0, block.num_out), alpha=self.alpha / (1 - self.alpha))
        return linear(mixed, weight.T)
