"""Pairing each shown frame with boxes: its own, or older ones carried forward."""

from collections import deque
from dataclasses import replace
from itertools import pairwise

import numpy as np

from detector.detections import Detections
from detector.following.follower import Memory, Sighting, follow
from detector.following.motion import Glimpse
from detector.live.choices import Choices, Look
from detector.live.feeds import Shot
from detector.picture import Still
from detector.result import Result

_HISTORY, _MOST_HOPS = 240, 20
_NO_PICTURE = Still(np.zeros((1, 1, 3), np.uint8))


class Presenter:
    """A frame may be presented again with other choices; only its last presentation is remembered."""

    def __init__(self) -> None:
        self._shot: Shot | None = None
        self._choices = Choices()
        self._history: deque[tuple[int, Glimpse]] = deque(maxlen=_HISTORY)
        self._before: list[Memory] = []
        self._after: list[Memory] = []
        self._basis_before: object = None
        self._basis_after: object = None
        """The look and choices that each memory's boxes came from."""
        self._crossings: list[Result] = []
        self._results: tuple[Result, ...] = ()

    @property
    def crossings(self) -> list[Result]:
        """The first model's frames in which something crossed, since the last seek."""
        return self._crossings + [result for result in self._results[:1] if result.crossings]

    def present(self, shot: Shot, look: Look | None, choices: Choices) -> tuple[Result, ...]:
        if self._shot is None or shot.take is not self._shot.take or choices.models != self._choices.models:
            self._forget(choices)
        if shot is not self._shot:
            self._move_on(shot, look)
        self._choices, glimpse = choices, self._history[-1][1]
        self._basis_after = (look, choices.settings, choices.effects)

        followed = []
        for at, memory in enumerate(self._before):
            seen = None
            if look and self._basis_after != self._basis_before:
                seen = self._caught_up(
                    Sighting.of(look.candidates[at], choices.settings, choices.effects), look
                )
            followed.append(follow(memory, shot.frame, glimpse, seen, choices.settings, choices.effects))
        self._after = [memory for _, memory in followed]
        self._results = tuple(result for result, _ in followed)
        return self._results

    def _forget(self, choices: Choices) -> None:
        self._history.clear()
        self._after = [Memory(Detections.empty(model.info.names)) for model in choices.models]
        self._shot, self._basis_after, self._crossings, self._results = None, None, [], ()

    def _move_on(self, shot: Shot, look: Look | None) -> None:
        for result in self._results[:1]:
            if result.crossings:
                self._crossings.append(
                    Result(
                        replace(result.source, picture=_NO_PICTURE),
                        Detections.empty(()),
                        crossings=result.crossings,
                    )
                )
        self._shot, self._before, self._basis_before = shot, self._after, self._basis_after
        while look and self._history and self._history[0][0] <= look.shot.serial:
            self._history.popleft()
        self._history.append(
            (shot.serial, look.glimpse if look and look.shot is shot else Glimpse.of(shot.frame))
        )

    def _caught_up(self, seen: Sighting, look: Look) -> Sighting:
        """Moves boxes through the frames that were shown while the network worked."""
        later = [glimpse for serial, glimpse in self._history if serial > look.shot.serial]
        hops = later[:: -(len(later) // _MOST_HOPS + 1)][::-1]
        for before, after in pairwise([look.glimpse, *hops]):
            seen = seen.moved(before, after)
        return seen
