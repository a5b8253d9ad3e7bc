"""The output of a VGG's frozen layers on disk, so that an epoch costs only those that learn."""

import hashlib
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch.utils.data import Dataset

from flaplab.annotations.boxes import Target
from flaplab.files import atomic_write
from models.backbones.frozen_layers import FrozenLayers
from models.backbones.vgg import Vgg
from models.clicknet.views import View, Views
from models.devices.lanes import in_lanes
from models.progress import tracked
from models.training.examples import Answer
from models.training.ranks import Rank


class CachedViews(Dataset[View]):
    """A file for each view, named by all that shapes it."""

    def __init__(self, views: Views, backbone: Vgg, folder: Path) -> None:
        self.views, self.backbone, self.folder = views, backbone, folder
        variations = views.variations
        settings = variations.viewing, variations.seed, list(variations.labels), views.clicks
        self._shared = repr((settings, backbone.sha256, backbone.frozen_layers))
        self._paths = [self._path(*example) for example in views.drawn]

    def __len__(self) -> int:
        return len(self.views)

    def __getitem__(self, index: int) -> View:
        stored = load_file(self._paths[index])
        return View(stored.pop("features"), stored.pop("flap"), Answer(**stored))

    def fill(self, rank: Rank) -> None:
        device = rank.device
        frozen = FrozenLayers(self.backbone, device)

        def store(path: Path) -> None:
            view = self.views[missing[path]]
            (features,) = frozen(view.seen[None])
            stored = {"features": features.bfloat16().contiguous(), "flap": view.flap}
            with atomic_write(path) as partial:
                save_file(stored | view.answer._asdict(), partial)

        mine = rank.share(list({path: index for index, path in enumerate(self._paths)}.items()))
        missing = {path: index for path, index in mine if not _is_whole(path)}
        list(tracked(in_lanes(store, missing, device), "Caching features", len(missing)))
        rank.gather(None)

    def _path(self, target: Target, number: int) -> Path:
        stat = target.path.stat()
        objects = [(o.category, o.box) for o in self.views.variations.by_picture[target.path]]
        picture = target.path.resolve(), stat.st_size, stat.st_mtime_ns, objects
        key = repr((picture, target.box, number, self._shared))
        return self.folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.safetensors"


def _is_whole(path: Path) -> bool:
    try:
        with safe_open(path, "pt"):
            return True
    except (SafetensorError, FileNotFoundError):
        return False
