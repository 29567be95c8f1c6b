"""What an R2SVM's stacks keep, where that goes when memory is short, and what it then costs."""

from dataclasses import dataclass

from r2mkl.core.cost import Cost
from r2mkl.core.errors import InputError
from r2mkl.core.folders import cache_folder
from r2mkl.rows.devices import HOST
from r2mkl.rows.placement import MemoryBudget, in_memory, on_demand
from r2mkl.solvers.r2svm.stacking import StackPlaces, Wiring

# As matrix-product work: the sigmoid of a value, and reading a byte from a disk of 2 GB/s.
_SIGMOID, _READ = 60, 70
_CACHED_VALUES = 2**22  # a smaller input is read from the cache, and gains nothing by 16 bits


@dataclass(frozen=True)
class Footprint:
    """The sizes of a stack of `n_layers` over `n_rows`, whose values take `itemsize` bytes."""

    wiring: Wiring
    n_rows: int
    n_classes: int
    n_layers: int
    itemsize: int = 4

    @property
    def matrix_bytes(self) -> float:
        """The bytes of a projection, which is drawn twice in float64 and kept in float32."""
        return 20.0 * self._width * (self._n_scores if self.wiring.redraws else self.n_classes)

    def places(self, budget: MemoryBudget, rereads: bool = True) -> StackPlaces:
        """Return where the stack's arrays go, and take that from the `budget`.

        Training `rereads` the inputs, so they get memory first. Prediction reads each once.
        Scores cannot be recomputed.
        """
        # Prediction is exact. A GPU computes an input again sooner than it converts or reads one.
        may_round = rereads and self._has_sigmoid and budget.device == HOST
        n_values, n_scores = self._n_values if self.n_layers > 1 else 0, self._n_scores
        is_large = may_round and n_values > _CACHED_VALUES
        input_bytes = self.itemsize * n_values
        inputs = budget.take_memory(2 * n_values if is_large else input_bytes) if rereads else None
        sums = None
        is_running = self._has_sigmoid and not self.wiring.redraws
        if is_running and (
            sums := budget.take_memory(input_bytes) or budget.take_disk(input_bytes)
        ):
            n_scores = min(n_scores, 2 * self.n_classes)  # the sum stands for the others
        score_bytes = self.itemsize * self.n_rows * n_scores
        scores = budget.take_memory(score_bytes) or budget.take_disk(score_bytes)
        if scores is None:
            raise InputError(
                f"the scores of {self.n_layers} layers need {score_bytes / 1e9:,.1f} GB, which "
                f"neither memory_gb nor the disk of {cache_folder()} has; use fewer layers, or "
                "point R2MKL_CACHE at a larger disk"
            )
        disk = budget.take_disk(2 * n_values) if may_round and not inputs else None
        return StackPlaces(
            inputs=inputs or disk or on_demand,
            scores=scores,
            sums=sums or on_demand,
            in_16_bits=is_large if inputs else disk is not None,
        )

    def cost(self, layer: Cost, budget: MemoryBudget) -> Cost:
        """Add up training, given the solver's cost for one layer."""
        places, passes, n_upper = self.places(budget), layer.passes or 1, self.n_layers - 1
        builds = passes + 1 if places.inputs is on_demand else 1  # of each upper layer's input
        projects_all = self.wiring.redraws or places.sums is on_demand
        projected = self.n_classes * (self.n_layers / 2 if projects_all else 1)
        per_value = builds * (2 * projected + _SIGMOID)
        if places.inputs not in (in_memory, on_demand):
            per_value += passes * 2 * _READ
        return Cost(
            flops=self.n_layers * layer.flops + n_upper * per_value * self._n_values,
            memory=layer.memory + self.matrix_bytes + budget.memory_taken,
            passes=passes + 1 + n_upper * builds,
            disk=budget.disk_taken,
        )

    @property
    def _has_sigmoid(self) -> bool:
        return self.wiring.projection != "concatenate"

    @property
    def _n_scores(self) -> int:
        return (self.n_layers - 1) * self.n_classes

    @property
    def _width(self) -> int:
        n_features = self.wiring.n_features
        return n_features * self.wiring.copies if self._has_sigmoid else n_features + self._n_scores

    @property
    def _n_values(self) -> int:
        return self.n_rows * self._width
