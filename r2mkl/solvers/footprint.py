"""What an R2SVM's stacks keep, where that goes when memory is short, and what it then costs."""

from dataclasses import dataclass
from typing import Self

from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.folders import cache_folder
from r2mkl.core.storage import Room, in_memory, on_demand
from r2mkl.solvers.stacking import Places, Wiring

# As matrix-product work: the sigmoid of a value, and reading one from a disk of 1 GB/s.
_SIGMOID, _READ = 200, 500


@dataclass(frozen=True)
class Footprint:
    """Bytes of a layer's `inputs`, of all lower layers' `scores`, and of a projection `matrix`."""

    inputs: float
    scores: float
    matrix: float
    n_layers: int
    n_values: float  # in a layer's input
    n_columns: int  # of a layer's scores
    redraws: bool

    @classmethod
    def of(cls, wiring: Wiring, n_rows: int, n_classes: int, n_layers: int, itemsize: int) -> Self:
        n_scores, width = (n_layers - 1) * n_classes, wiring.n_features * wiring.copies
        if wiring.projection == "concatenate":
            width, n_arrays = wiring.n_features + n_scores, 1
        else:
            n_arrays = 1 if wiring.redraws else 2
        return cls(
            inputs=itemsize * n_rows * width * n_arrays * (n_layers > 1),
            scores=itemsize * n_rows * n_scores,
            matrix=20 * width * (n_scores if wiring.redraws else n_classes),
            n_layers=n_layers,
            n_values=n_rows * width,
            n_columns=n_classes,
            redraws=wiring.redraws,
        )

    def places(self, room: Room) -> Places:
        """Every pass reads the inputs, so they get memory first. Only they can be recomputed."""
        inputs = room.take_memory(self.inputs)
        scores = room.take_memory(self.scores) or room.take_disk(self.scores)
        if scores is None:
            raise InputError(
                f"the scores of {self.n_layers} layers need {self.scores / 1e9:,.1f} GB, which "
                f"neither memory_gb nor the disk of {cache_folder()} has; use fewer layers, or "
                "point R2MKL_CACHE at a larger disk"
            )
        return Places(inputs or room.take_disk(self.inputs) or on_demand, scores)

    def cost(self, layer: Cost, room: Room) -> Cost:
        """Add up training, given the solver's cost for one layer."""
        places, passes, upper = self.places(room), layer.passes or 1, self.n_layers - 1
        recomputes = places.inputs is on_demand
        builds = passes + 1 if recomputes else 1  # of each upper layer's input
        projected = self.n_columns * (self.n_layers / 2 if self.redraws or recomputes else 1)
        per_value = builds * (2 * projected + _SIGMOID)
        if places.inputs not in (in_memory, on_demand):
            per_value += passes * _READ
        kept = (self.inputs, places.inputs), (self.scores, places.scores)
        return Cost(
            flops=self.n_layers * layer.flops + upper * per_value * self.n_values,
            memory=layer.memory + self.matrix + sum(n for n, place in kept if place is in_memory),
            passes=passes + 1 + upper * builds,
            disk=sum(n for n, place in kept if place not in (in_memory, on_demand)),
        )
