"""What a command returns."""

import html
import io
import json
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from . import _core

if TYPE_CHECKING:
    import pandas


class Result(Mapping[str, Any]):
    """Indexes as the command's JSON, prints as its report, and shows its charts in a notebook."""

    def __init__(self, answer: _core.Answer) -> None:
        self._answer = answer
        self.json: dict[str, Any] = json.loads(answer.json())

    @property
    def exit_code(self) -> int:
        """That of `plan`: 1 where the answer is no, and 2 where `check` met a malformed plan."""
        return self._answer.exit_code()

    @property
    def ok(self) -> bool:
        """False where nothing fits, no count meets the goal, or a check fails."""
        return self.exit_code == 0

    def to_pandas(self, key: str | None = None) -> "pandas.DataFrame":
        """The table of `--format csv`, or the list under `key` with nested keys joined by dots."""
        import pandas

        table = self._answer.table() if key is None else None
        if table is not None:
            text = io.StringIO(table)
            return pandas.read_csv(text, keep_default_na=False, na_values=[""])
        if key is None:
            key = next((name for name, value in self.json.items() if _is_records(value)), None)
        return pandas.json_normalize(self.json if key is None else self.json[key] or [])

    def to_markdown(self) -> str:
        return self._answer.markdown()

    def to_html(self) -> str:
        """One self-contained page."""
        return self._answer.page()

    def __getitem__(self, key: str) -> Any:
        return self.json[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.json)

    def __len__(self) -> int:
        return len(self.json)

    def __repr__(self) -> str:
        return self._answer.text().removesuffix("\n")

    def _repr_html_(self) -> str | None:
        if "text" in self.json:  # a script reads best as it is
            return None
        # In a frame, the page and the notebook keep their own styles.
        style = "width: 100%; height: 720px; border: 0; border-radius: 10px; resize: vertical"
        return f'<iframe title="meshplan" sandbox style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'


def _is_records(value: object) -> bool:
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)
