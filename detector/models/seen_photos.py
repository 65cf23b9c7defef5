"""A trained model's memory of the photos that it learnt from, so that it is not scored on them."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from detector.arrays import Pixels
from detector.errors import UserError
from detector.media.signature import LENGTH

METADATA_KEY = "lookonce_photos"
VERSION = 1


@dataclass(frozen=True, eq=False)
class SeenPhotos:
    split: str
    """What its last run called them."""
    signatures: Pixels

    def after(self, earlier: "SeenPhotos | None") -> "SeenPhotos":
        """With those of the model that the run started from."""
        parts = [self.signatures, earlier.signatures] if earlier else [self.signatures]
        return SeenPhotos(self.split, np.unique(np.concatenate(parts), axis=0))

    def to_metadata(self) -> dict[str, str]:
        content = base64.b64encode(self.signatures.tobytes()).decode()
        return {METADATA_KEY: json.dumps({"version": VERSION, "split": self.split, "signatures": content})}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> "SeenPhotos | None":
        if METADATA_KEY not in metadata:
            return None
        try:
            fields = json.loads(metadata[METADATA_KEY])
            if fields["version"] > VERSION:
                raise UserError("This model was made by a newer lookonce. Upgrade lookonce to use it.")
            signatures = np.frombuffer(base64.b64decode(fields["signatures"]), np.uint8)
            return cls(fields["split"], signatures.reshape(-1, LENGTH))
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"This model's list of photos is damaged ({error!r}). Export it again.") from None
