"""Who a sitting is for and what it is to show, for a new session or one that is resumed."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from frozendict import frozendict

from gazelab.errors import GazelabError, listing, suggest
from gazelab.experiment.screens.views import Stimulus
from gazelab.experiment.trackers.registry import trackers_of
from gazelab.files import fold
from gazelab.protocols.assignment import deciding_questions, open_groups
from gazelab.protocols.clip_lengths import with_clip_lengths
from gazelab.protocols.schedule import planned_trials, scheduled_trials
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import ImageId, PlannedImage, PlannedTrial
from gazelab.session.folder import Session
from gazelab.session.info import Source, read_info, write_info
from gazelab.study import Study
from gazelab.study.edits import changed_images, has_other_font
from gazelab.study.groups import group_for, members
from gazelab.study.shown_scenes import clip_lengths, planned_rect


@dataclass(frozen=True)
class SittingPlan:
    """What a sitting is to do. `earlier` is the session that it goes on with, if any."""

    study: Study
    protocol: Protocol
    participant: str
    group: str
    seed: int
    source: Source
    answers: Mapping[str, str] = field(default_factory=dict)
    earlier: Session | None = None
    protocol_bytes: bytes | None = field(default=None, repr=False)
    """The file as it was read, in case it is edited while the participant reads the consent."""
    draft: Path | None = None
    """A folder to record in, for a session that joins the study only when it is whole."""

    @property
    def folder(self) -> Path:
        if self.earlier:
            return self.earlier.folder
        return (self.draft or self.study.sessions_folder) / self.participant

    @cached_property
    def trials(self) -> tuple[PlannedTrial, ...]:
        lengths_s = clip_lengths(self.study)
        scheduled = scheduled_trials(self.protocol, self.group, self.seed)
        return tuple(with_clip_lengths(trial, lengths_s) for trial in scheduled)

    @cached_property
    def stimuli(self) -> dict[ImageId, Stimulus]:
        study, screen = self.study, self.protocol.screen

        def placed(image: ImageId) -> Stimulus:
            scene, path = study.scenes[image.scene], study.image_path(*image)
            rect, sha256 = planned_rect(screen, scene.shape), scene.images[image.modality].sha256
            return Stimulus(image, path, rect, timing=study.timing(*image), sha256=sha256)

        listed = planned_trials(self.protocol, self.group)
        images = dict.fromkeys(image for trial in listed for image in trial.images)
        return {image: placed(image) for image in images}

    def placed(self, planned: PlannedImage) -> Stimulus:
        """An image as one step shows it."""
        stimulus = replace(self.stimuli[planned.image], name=planned.name)
        if not planned.place:
            return stimulus
        shape = self.study.scenes[planned.image.scene].shape
        return replace(stimulus, rect=planned_rect(self.protocol.screen, shape, planned.place))


def check_has_tasks(study: Study) -> None:
    if not study.protocol.tasks:
        raise GazelabError(
            f"{study.protocol_file} has no tasks, so there is nothing to show. Add some, or run "
            "your own script that records with gazelab.experiment.record."
        )


def plan_new(
    study: Study,
    participant: str,
    source: Source,
    group: str | None,
    seed: int,
    answers: Mapping[str, str] = frozendict(),
) -> SittingPlan:
    """While a question that decides the group is unanswered, the group may yet change."""
    study.check_new_id(participant)
    protocol, groups = study.protocol, study.protocol.groups
    if group is None:
        group = group_for(protocol, members((s.info for s in study.sessions()), source), answers)
    elif group not in groups:
        raise GazelabError(f"{study.protocol_file} has no group {group}. {suggest(group, groups)}")
    elif group not in open_groups(groups, answers):
        raise GazelabError(f"These answers do not fit group {group}. Leave out --group.")
    as_read = study.protocol_file.read_bytes()
    return SittingPlan(study, protocol, participant, group, seed, source, protocol_bytes=as_read)


def regrouped(plan: SittingPlan, *, keep: bool) -> SittingPlan:
    """Move a session that has not begun to the group that its answers call for.

    With `keep` it moves only if they rule its group out.
    """
    study, info = plan.study, read_info(plan.folder)
    answers = {
        name: info.answers.get(name, "") for name in deciding_questions(plan.protocol.groups)
    }
    if keep and plan.group in open_groups(plan.protocol.groups, answers):
        return plan
    others = (s.info for s in study.sessions() if s.info.participant != info.participant)
    plan = replace(plan, group=group_for(plan.protocol, members(others, plan.source), answers))
    hashes = study.stimulus_hashes(plan.stimuli)
    write_info(plan.folder, info.revised(group=plan.group, stimulus_hashes=hashes))
    return replace(plan, earlier=Session.open(plan.folder))


def plan_resume(study: Study, participant: str, source: Source) -> SittingPlan:
    """Go on under the protocol that the session began with, on today's screens and tracker."""
    sessions = {fold(session.info.participant): session for session in study.sessions()}
    if not (session := sessions.get(fold(participant))):
        raise GazelabError(
            f"{study.sessions_folder} has no session of {participant} to resume. Check the id, or "
            "leave out --resume to begin one."
        )
    info = session.info
    if info.status == "complete" or info.seed is None:
        raise GazelabError(f"The session of {info.participant} is complete. Nothing is left to do.")
    if info.source != source:
        raise GazelabError(
            f"The session of {info.participant} began with another kind of tracker. Resume it "
            f"with {trackers_of(info.source)}."
        )
    if changed := changed_images(study, session, unseen_too=True):
        raise GazelabError(
            f"These images have changed since {info.participant} began: {listing(changed)}. Put "
            "the originals back, then resume."
        )
    if has_other_font(study, session):
        raise GazelabError(
            f"The font's file {session.protocol.font} has changed since {info.participant} began. "
            "Put the original back, then resume."
        )
    then, now = session.protocol, study.protocol
    screen = then.screen.revised(
        number=now.screen.number, operator_number=now.screen.operator_number
    )
    protocol = then.revised(
        screen=screen, tracker=now.tracker.revised(rate_hz=then.tracker.rate_hz)
    )
    return SittingPlan(
        study, protocol, info.participant, info.group, info.seed, source, earlier=session
    )
