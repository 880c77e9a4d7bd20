"""Taking numbered steps, each with its own random numbers and none waiting for the device."""

import torch
from torch import Tensor

from qwd.errors import InputError

from .data import Batches
from .method import Method, seed_for
from .sets import Pixels

_WARM_UP = 3  # steps before a graph is recorded, in which states and workspaces are allocated


class Stepper:
    """Trains `method` on images by domain. With `cuda_graph`, an update launches as one kernel."""

    def __init__(self, method: Method, *domains: Pixels, cuda_graph: bool = False) -> None:
        self.method = method
        self._batches = Batches(domains, method.device, method.dtype)
        self._rng = torch.Generator(method.device)
        self._update = self._replay if cuda_graph else self._run
        self._graph: torch.cuda.CUDAGraph | None = None
        self._losses: dict[str, Tensor] = {}
        self._warmed = 0
        if cuda_graph and method.device.type != "cuda":
            raise InputError(f"A CUDA graph needs a CUDA device, not {method.device}.")
        if cuda_graph and (method.config.guide or method.config.optimizer == "muon"):
            raise InputError(
                "A CUDA graph can hold neither the guide's solver nor Muon. "
                "Add --guide 0 --optimizer adam."
            )
        method.add_optimizers(capturable=cuda_graph)

    def __call__(self, step: int) -> dict[str, Tensor]:
        """Take step number `step`, counted from 1. The losses are valid until the next."""
        self._rng.manual_seed(seed_for(self.method.config.seed, step))
        self.method.schedule(step)
        losses = self._update()
        self.method.update_averages(step)
        return losses

    def _run(self) -> dict[str, Tensor]:
        return self.method.update(self._batches, self._rng)

    def _replay(self) -> dict[str, Tensor]:
        with torch.cuda.device(self.method.device):
            if self._warmed < _WARM_UP:
                self._warmed += 1
                side = torch.cuda.Stream()
                side.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(side):
                    losses = self._run()
                torch.cuda.current_stream().wait_stream(side)
                return losses
            if self._graph is None:
                self._graph = torch.cuda.CUDAGraph()
                self._graph.register_generator_state(self._rng)
                with torch.cuda.graph(self._graph, stream=torch.cuda.Stream()):
                    self._losses = self._run()
            self._graph.replay()
        return self._losses
