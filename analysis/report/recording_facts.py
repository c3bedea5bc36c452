"""How the gaze was recorded, in phrases for both the methods text and the checklist."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from gazelab.analysis.report.wording import counted, joined, mean_and_sd, span
from gazelab.analysis.results import Results
from gazelab.protocols.schema.effects import plain_level
from gazelab.session.folder import Session
from gazelab.session.imported import screen_of


@dataclass(frozen=True)
class RecordingFacts:
    """Of the included participants. A phrase is empty where nothing is known."""

    results: Results

    @cached_property
    def sessions(self) -> Sequence[Session]:
        """With nobody included, the apparatus and the procedure are still worth describing."""
        trials = self.results.trials
        names = set(trials.loc[trials["included"], "participant"]) or set(trials["participant"])
        return [each for each in self.results.dataset.sessions if each.info.participant in names]

    @cached_property
    def trials(self) -> pd.DataFrame:
        trials = self.results.trials
        return trials[trials["participant"].isin([s.info.participant for s in self.sessions])]

    @property
    def own(self) -> list[Session]:
        """Those that gazelab recorded."""
        return [session for session in self.sessions if session.info.imported is None]

    @property
    def imported(self) -> int:
        return len(self.sessions) - len(self.own)

    @property
    def tracker(self) -> str:
        recorded = joined(
            device.model + (f" (firmware {device.firmware})" if device.firmware else "")
            for device in (session.info.device for session in self.sessions)
            if device.model != "unknown"
        )
        stated = self.results.study.protocol.reporting.tracker
        return f"{stated}, recorded as {recorded}" if stated and recorded else stated or recorded

    @property
    def versions(self) -> str:
        return joined(session.info.versions.get("gazelab", "") for session in self.own)

    @property
    def rates(self) -> str:
        # Ready fixations show no rate, so theirs is the one that the import stated.
        stated = {s.info.participant: s.info.device.rate_hz for s in self.sessions}
        trials = self.trials.drop_duplicates(["participant", "trial"])
        rates_hz = trials["rate_hz"].fillna(trials["participant"].map(stated).astype(float))
        rates = rates_hz.dropna().round().astype(int).value_counts()
        return joined(
            f"at {rate} Hz" + f" in {counted(n, 'trial')}" * (len(rates) > 1)
            for rate, n in rates.items()
        )

    @cached_property
    def screens(self) -> list[tuple[str, str]]:
        """Each screen's size, and its distance."""
        every = pd.DataFrame([vars(screen_of(s, t.run)) for s in self.sessions for t in s.trials])
        return [
            (
                f"{same['width_px'].iloc[0]} × {same['height_px'].iloc[0]} pixels "
                f"({span(same['width_mm'], 0)} × {span(same['height_mm'], 0)} mm)",
                "nominal " * (not self.imported) + f"distance of {span(same['distance_mm'], 0)} mm",
            )
            for _, same in every.groupby(["width_px", "height_px"], sort=False)
        ]

    @property
    def head(self) -> str:
        """A whole sentence."""
        stated = self.results.study.protocol.reporting.head_rest
        known: dict[str | float, str] = {1: "A head rest was used.", 0: "No head rest was used."}
        return (
            known.get(plain_level(stated), f"Head restraint: {stated.rstrip('.')}.")
            if stated
            else ""
        )

    @property
    def calibration(self) -> str:
        done = (s for s in self.own if any(t.accuracy_deg is not None for t in s.trials))
        if not (layouts := [session.protocol.calibration for session in done]):
            return ""
        return (
            f"calibrated on {joined((str(len(c.points)) for c in layouts), 'or')} points and "
            f"validated on {joined((str(len(c.validation_points)) for c in layouts), 'or')}"
        )

    @property
    def eyes(self) -> str:
        eyes = Counter(t.eyes for session in self.sessions for t in session.main_trials if t.eyes)
        return joined(
            f"{'both eyes' if which[1:] else f'the {which[0]} eye'} in {counted(n, 'trial')}"
            for which, n in eyes.items()
        )

    @property
    def accuracy(self) -> str:
        return self._over_participants("mean_accuracy_deg", 2, "°")

    @property
    def precision(self) -> str:
        return self._over_participants("median_rms_s2s_deg", 2, "°")

    @property
    def loss(self) -> str:
        return self._over_participants("mean_loss_percent", 1, "%")

    def _over_participants(self, column: str, digits: int, unit: str) -> str:
        values = self.results.participants.query("participant_included")[column]
        return mean_and_sd(values, digits, unit) if values.count() else ""
