"""A simulated participant: eyes, pupils and hands, and what each step asks of them."""

import random
from collections.abc import Sequence

from gazelab.experiment.screens.views import View, stimuli_in
from gazelab.experiment.simulation.appearance import Appearance
from gazelab.experiment.simulation.observer import Intent, Observer, Place, Pull
from gazelab.experiment.simulation.planted import Looks, Planted, Susceptibility
from gazelab.experiment.simulation.pupil import Pupil
from gazelab.experiment.simulation.responder import Responder
from gazelab.experiment.simulation.traits import Traits
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import PlannedTrial, ShowStep, Step, TextStep
from gazelab.session.trials import Input
from gazelab.stimuli.areas import plain_name
from gazelab.study import Study

TARGET = "target"
"""The variable that names what is sought."""
SEEKING_SHARE = 0.35
EVOKED_MM = 0.1
_BEFORE_RESTING_S = 0.6
"""Images and words are looked at for so long before the eyes go to a place that is waited for."""


class Participant:
    def __init__(
        self, protocol: Protocol, study: Study, seed: int, study_seed: int, pupil_mm: float
    ) -> None:
        self.appearance = Appearance(protocol, study)
        self.observer = Observer(protocol, study, seed, self.appearance)
        self.pupil = Pupil(seed, pupil_mm, self.appearance.background)
        self.susceptibility = Susceptibility(protocol, seed)
        self._traits = Traits(seed, study_seed)
        self._responder = Responder(protocol.screen.geometry, seed, self._traits)
        self._random = random.Random(f"{seed}:pupil")
        self._evoking: View | None = None

    def sees(self, view: View, time_s: float) -> None:
        self.observer.sees(view, time_s)
        for after_s, luminance in self.appearance.luminances(view):
            self.pupil.light(luminance, time_s + after_s)
        if self._evoking is not None and view != self._evoking:
            self._evoking = None
            self.pupil.evoke(0, time_s)

    def meets(self, trial: PlannedTrial, step: Step, view: View, onset_us: int) -> Sequence[Input]:
        planted, onset_s = self.susceptibility.in_trial(trial), onset_us / 1e6
        if isinstance(step, ShowStep) or (isinstance(step, TextStep) and not trial.images):
            self._evoking, traits = view, self._traits
            usual_mm = (
                EVOKED_MM + 0.04 * traits.own("pupil") + 0.03 * traits.of_trial("pupil", trial)
            )
            self.pupil.evoke(self._random.gauss(usual_mm, 0.04) + planted.pupil_mm, onset_s)
        if isinstance(step, ShowStep) and step.ending.duration_s:
            self.observer.watches_for(step.ending.duration_s)
        self.observer.intends(self._intent(trial, step, view, onset_s, planted), onset_s)
        return self._responder.inputs(trial, step, view, onset_us, planted)

    def _intent(
        self, trial: PlannedTrial, step: Step, view: View, onset_s: float, planted: Planted
    ) -> Intent:
        intent = Intent()
        if isinstance(step, ShowStep):
            sought = Looks(SEEKING_SHARE, trial.variables.get(TARGET, ""), trial.images)
            pulls = (self._pull(looks, view) for looks in (*planted.looks, sought) if looks.area)
            favourite = self._responder.favourite(trial, step, planted)
            intent = Intent(tuple(pull for pull in pulls if pull.places), favourite)
        if wait := step.ending.gaze:
            if isinstance(step, ShowStep | TextStep):
                onset_s += max(_BEFORE_RESTING_S, (step.ending.duration_s or 0) - wait.rest_s)
            intent = intent._replace(rest_px=(wait.x_px, wait.y_px), rest_from_s=onset_s)
        return intent

    def _pull(self, looks: Looks, view: View) -> Pull:
        stimuli = [each for each in stimuli_in(view) if each.image in looks.images]
        places: list[Place] = [
            each for each in stimuli if plain_name(each.name) == plain_name(looks.area)
        ]
        for each in () if places else stimuli:
            places += self.appearance.places_in(each, looks.area)
        return Pull(looks.share, tuple(places))
