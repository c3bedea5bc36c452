"""What a group does each time that it does a task: the rows, and their variables."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from frozendict import frozendict

from gazelab.protocols.scene_ids import kept_ids, scene_settings, scene_variables
from gazelab.protocols.schema.groups import Block
from gazelab.protocols.schema.procedure import Task
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.trial_tables import Row
from gazelab.protocols.variables import ROUND, filled


@dataclass(frozen=True)
class GroupBlock:
    protocol: Protocol
    group: str
    number: int
    block: Block
    round: int | None
    """None if the group does the task only once."""

    @property
    def task(self) -> Task:
        return self.protocol.tasks[self.block.task]

    @property
    def recorded(self) -> dict[str, str]:
        """The variables that all of its trials have."""
        own = {**self.protocol.groups[self.group].variables, **self.block.variables}
        return {"task": self.block.task, **own} | ({ROUND: str(self.round)} if self.round else {})

    @property
    def shared(self) -> dict[str, str]:
        """The variables that its instructions, its table's name and its cells can use."""
        return {"group": self.group, ROUND: "1", **self.recorded}

    @property
    def table(self) -> str | None:
        return filled(self.task.trials, self.shared) if self.task.trials else None

    @property
    def scene_ids(self) -> Mapping[str, str]:
        return kept_ids(self.protocol.tables)

    def rows(self) -> list[Row]:
        """Each once, in the order listed. Rows for practice come first, and in the first round."""
        if self.table:
            shared, listed = self.shared, self.protocol.tables[self.table]
            rows = [row._replace(cells=filled(row.cells, shared)) for row in listed]
            practice = [row for row in rows if row.practice and self.round in (None, 1)]
            return practice + [row for row in rows if not row.practice]
        subsets = (self.protocol.subsets[name] for name in self.block.subsets)
        scenes = [
            Row(0, {"scene": s, "modality": each.modality}) for each in subsets for s in each.scenes
        ]
        return scenes or [Row(0, {})]

    def variables(self, row: Row) -> Mapping[str, str]:
        """A trial's. The scene and modality that a subset gives belong to its image instead."""
        return frozendict(self.with_ids({**self.recorded, **(row.cells if self.table else {})}))

    def with_ids(self, variables: Mapping[str, str]) -> Mapping[str, str]:
        """With the scene's id as the value of each variable that names a scene."""
        ids = self.scene_ids
        named = scene_variables(scene_settings(self.task)) if ids else ()
        return {key: ids.get(v, v) if key in named else v for key, v in variables.items()}


def blocks_of(protocol: Protocol, group: str) -> Iterator[GroupBlock]:
    times, done = Counter(protocol.groups[group].task_names), Counter[str]()
    for number, block in enumerate(protocol.groups[group].tasks):
        done[block.task] += 1
        which = done[block.task] if times[block.task] > 1 else None
        yield GroupBlock(protocol, group, number, block, which)
