"""Whether the tags that a protocol counts or leaves out are marked in the study's scenes."""

from collections import defaultdict

from gazelab.errors import listing, suggest
from gazelab.protocols.schedule import all_planned_trials
from gazelab.protocols.steps import CountStep
from gazelab.stimuli.scenes import tags_of
from gazelab.study import Study


def unmarked_notes(study: Study) -> list[str]:
    """A sentence for each tag that is counted in scenes where nobody has marked it."""
    counted: dict[str, set[str]] = defaultdict(set)
    tags, notes = tags_of(study.scenes), []
    for trial in all_planned_trials(study.protocol):
        for tag in (s.tag for s in trial.steps if isinstance(s, CountStep) and s.tag):
            counted[tag] |= {image.scene for image in trial.images}
    for tag, shown in counted.items():
        if names := [n for n, s in study.scenes.items() if n in shown and s.tagged(tag) is None]:
            other = f"{suggest(tag, tags)} " if tags and tag not in tags else ""
            notes.append(
                f"No {tag} are marked in {listing(names, 3)}, so counts cannot be checked there. "
                f"{other}To mark them, see: gazelab areas --help"
            )
    return notes


def leave_out_notes(study: Study) -> list[str]:
    """A sentence for each tag to leave out that the study lacks. New scenes may yet bring it."""
    known = [*tags_of(study.scenes), *study.protocol.box_labels]
    return [
        f"{study.protocol_file.name}, analysis.areas.leave_out: no area has the tag {tag}, so it "
        f"leaves nothing out. {suggest(tag, known)}"
        for tag in study.protocol.analysis.areas.leave_out
        if tag not in known
    ]
