"""YAML from a user, without the features that hide a mistake or explode in size."""

from collections.abc import Iterator
from typing import Any

import yaml

_MAX_DEPTH = 10


class YamlError(ValueError):
    pass


class _PlainLoader(yaml.SafeLoader):
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        if isinstance(event, yaml.AliasEvent):
            raise YamlError(f"aliases (*{event.anchor}) are not allowed; quote a pattern that starts with *")
        if isinstance(event, yaml.CollectionStartEvent) and self.depth >= _MAX_DEPTH:
            raise YamlError(f"is nested more than {_MAX_DEPTH} deep")
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        # A mapping's value has its key as `index`. Of two equal keys, PyYAML would silently keep the last.
        if isinstance(index, yaml.Node) and any(key.value == index.value for key, _ in parent.value):
            raise YamlError(f"line {index.start_mark.line + 1} repeats the key '{index.value}'")
        return node


def load_plain_yaml(text: str) -> object:
    """Return the parsed text, or raise YamlError."""
    try:
        return yaml.load(text, _PlainLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YamlError(f"line {line} is not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError:
        raise YamlError("is not plain UTF-8 text") from None
    except ValueError as error:  # PyYAML lets an impossible date through as one
        raise YamlError(str(error)) from None


def unquoted_values(text: str) -> Iterator[tuple[str, int, int]]:
    """Yield the key, start and end of each unquoted value. The text must be one that loads."""
    nodes = [("", yaml.compose(text, _PlainLoader))]
    for key, node in nodes:
        if isinstance(node, yaml.MappingNode):
            nodes += [(name.value, value) for name, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            nodes += [(key, item) for item in node.value]
        elif isinstance(node, yaml.ScalarNode) and not node.style:
            yield key, node.start_mark.index, node.end_mark.index
