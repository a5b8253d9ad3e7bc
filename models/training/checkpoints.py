"""An unfinished training run's state, in one safetensors file."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from flaplab.errors import ConflictError
from flaplab.files import atomic_write

History = list[dict[str, float]]  # a row for each epoch that is done


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    identity: dict[str, Any]  # a run resumes only if all of this is unchanged
    weights: dict[str, Tensor]
    optimizer: torch.optim.Optimizer

    def save(self, losses: list[float], epochs: History) -> None:
        tensors = {f"weights/{key}": tensor.detach() for key, tensor in self.weights.items()}
        for number, state in self.optimizer.state_dict()["state"].items():
            tensors |= {f"adam/{number}/{key}": tensor for key, tensor in state.items()}
        notes = {"identity": self.identity, "losses": losses, "epochs": epochs}
        tensors = {key: tensor.contiguous() for key, tensor in tensors.items()}
        with atomic_write(self.path) as partial:
            save_file(tensors, partial, {"notes": json.dumps(notes)})

    def restore(self, *, overwrite: bool) -> tuple[list[float], History]:
        """Each step's loss, and the finished epochs. `overwrite` sets aside another run."""
        try:
            return self._restore() if self.path.exists() else ([], [])
        except ConflictError:
            if overwrite:
                return [], []
            raise

    def _restore(self) -> tuple[list[float], History]:
        try:
            with safe_open(self.path, "pt") as file:
                notes = json.loads(file.metadata()["notes"])
                tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        except SafetensorError as error:
            raise ConflictError(f"{self.path} is damaged; --overwrite starts afresh.") from error
        if changed := [k for k, v in self.identity.items() if notes["identity"].get(k) != v]:
            raise ConflictError(
                f"An unfinished run in {self.path.parent} differs in: {', '.join(changed)}. "
                "Repeat its command to resume it, choose another --name, or add --overwrite."
            )
        state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            match key.split("/"):
                case ["weights", name]:
                    self.weights[name].detach().copy_(tensor)
                case ["adam", number, name]:
                    state[int(number)][name] = tensor
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        return notes["losses"], notes["epochs"]
