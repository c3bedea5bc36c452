"""What has been edited in a study since its sessions were recorded."""

from collections import defaultdict
from collections.abc import Iterable

from gazelab.errors import listing
from gazelab.protocols.differences import differences
from gazelab.protocols.steps import ImageId
from gazelab.session.folder import Session
from gazelab.study import Study

_LENGTHS = "width_mm", "height_mm", "distance_mm"


def edits_since(study: Study, sessions: Iterable[Session]) -> list[str]:
    """A sentence for each edit that would make a new session unlike these."""
    people: dict[str, list[str]] = defaultdict(list)
    font = study.protocol.font
    for session in sessions:
        files = [f"the image {image} has changed" for image in changed_images(study, session)]
        if session.protocol.font == font and has_other_font(study, session):
            files.append(f"the font's file {font} has changed")
        for change in changed_procedure(study, session) + files:
            people[change].append(session.info.participant)
    return [f"Since {listing(who)} took part, {change}." for change, who in people.items()]


def changed_images(study: Study, session: Session, *, unseen_too: bool = False) -> list[str]:
    """The images that a session showed, or was yet to show, and that are no longer as they were."""
    then = session.info.stimulus_hashes
    planned = [ImageId(scene, modality) for scene in then for modality in then[scene]]
    return [
        f"{scene} ({modality})"
        for scene, modality in (planned if unseen_too else session.images_shown)
        if scene not in study.scenes
        or modality not in (images := study.scenes[scene].images)
        or images[modality].sha256 != then.get(scene, {}).get(modality)
    ]


def has_other_font(study: Study, session: Session) -> bool:
    """Whether the file of the font that a session was shown in is no longer as it was."""
    then = session.info.font_sha256
    return then is not None and then != study.font_sha256(session.protocol.font)


def changed_procedure(study: Study, session: Session) -> list[str]:
    """How what a participant went through differs from today's protocol.

    The screen's measurements are no such difference: see `changed_lengths`.
    """
    tasks = tuple(dict.fromkeys(trial.task for trial in session.trials))
    group = session.info.group if session.info.imported is None else None
    return list(differences(session.protocol, study.protocol, tasks, group))


def changed_lengths(study: Study, session: Session) -> dict[str, float]:
    """Today's value of each length that a session took from the protocol, if it has changed.

    With other pixels the protocol describes another monitor, and says nothing of this session.
    """
    info, then, now = session.info, session.protocol.screen, study.protocol.screen
    if (info.screen.width_px, info.screen.height_px) != (now.width_px, now.height_px):
        return {}
    return {
        key: getattr(now, key)
        for key in _LENGTHS
        if getattr(info.recorded_screen or info.screen, key) == getattr(then, key)
        and getattr(info.screen, key) != getattr(now, key)
    }


def screen_notes(study: Study, sessions: Iterable[Session]) -> list[str]:
    """A sentence for those who are analysed with other lengths than the protocol has today."""
    people: dict[tuple[str, bool], list[str]] = defaultdict(list)
    for session in sessions:
        changes = [
            f"screen.{key} {getattr(session.info.screen, key):g}, not {now:g}"
            for key, now in changed_lengths(study, session).items()
        ]
        if changes:
            imported = session.info.imported is not None
            people["; ".join(changes), imported].append(session.info.participant)
    remedies = "run gazelab correct-screen", "import them again with --replace"
    return [
        f"The analysis of {listing(who)} uses what the protocol said at the time: {changes}. "
        f"If that was a mistake, {remedies[imported]}."
        for (changes, imported), who in people.items()
    ]
