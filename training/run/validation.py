"""Scoring a network in training, through the decode, NMS and evaluator of every other model."""

import numpy as np
import torch

from detector.arrays import Floats
from detector.datasets.dataset import Dataset
from detector.evaluation.model_result import classes_to_score, predict
from detector.evaluation.scoring import Evaluation, score
from detector.models.protocol import Model
from detector.models.yolo.model import YoloModel
from detector.models.yolo.network import Network
from detector.ops.decode import METADATA_KEY
from detector.pipeline.job import Job
from detector.settings import SCORING


class _TorchRunner:
    runtime, batch, workers = "torch", 1, 1
    digest = "in training"

    def __init__(self, network: Network) -> None:
        self._network = network
        self.metadata = {METADATA_KEY: network.head_spec.to_json()}

    @torch.no_grad()
    def run(self, batch: np.ndarray, threads: int | None = None) -> list[Floats]:
        images = torch.from_numpy(batch).to(self._network.mean.device).permute(0, 3, 1, 2).float()
        # cuDNN would otherwise time its algorithms anew for each shape of photo.
        with torch.backends.cudnn.flags(enabled=True, benchmark=False):
            return [level.cpu().numpy() for level in self._network(images)]


def validate(network: Network, dataset: Dataset) -> Evaluation:
    return validate_model(YoloModel("The model", _TorchRunner(network)), dataset)


def validate_model(model: Model, dataset: Dataset) -> Evaluation:
    scored = classes_to_score(dataset, [model.info], wanted=None)
    return score(dataset, predict(Job((model,), SCORING), dataset, scored), scored)
