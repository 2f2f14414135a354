"""YAML from a user, without the features that hide a mistake or explode in size."""

import yaml

_MAX_DEPTH = 10


class YamlError(ValueError):
    pass


def load_plain_yaml(text: str) -> object:
    """Return the parsed text, or raise YamlError."""
    try:
        _refuse_hazards(text)
        _refuse_repeated_keys(yaml.compose(text, Loader=yaml.SafeLoader))
        return yaml.safe_load(text)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise YamlError(f"line {line} is not valid YAML: {error.problem}") from None
    except yaml.reader.ReaderError:
        raise YamlError("is not plain UTF-8 text") from None
    except ValueError as error:  # PyYAML lets an impossible date through as one
        raise YamlError(str(error)) from None


def _refuse_hazards(text: str) -> None:
    depth = 0
    for event in yaml.parse(text, Loader=yaml.SafeLoader):
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        elif isinstance(event, yaml.AliasEvent):
            raise YamlError(f"aliases (*{event.anchor}) are not allowed; quote a pattern that starts with *")
        if depth > _MAX_DEPTH:
            raise YamlError(f"is nested more than {_MAX_DEPTH} deep")


def _refuse_repeated_keys(node: yaml.Node | None) -> None:
    """PyYAML would keep the last and silently drop the rest."""
    if isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                raise YamlError(f"line {key.start_mark.line + 1} repeats the key '{key.value}'")
            seen.add(str(key.value))
            _refuse_repeated_keys(value)
