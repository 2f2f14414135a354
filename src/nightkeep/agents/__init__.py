"""A profile for each agent. They are found by their modules, so adding an agent changes no list."""

from collections import ChainMap
from collections.abc import Collection, Mapping
from functools import cache, lru_cache
from importlib import import_module
from pathlib import Path

from nightkeep.agents.profile import Fit, Profile, Site, Trust, TrustRecord
from nightkeep.git.repository import Repo
from nightkeep.git.snapshot import WorkingSnapshot

DEFAULT_AGENT = "openclaw"
SKILL_NAME = "nightkeep-memory"  # not "nightkeep": OpenClaw would give the skill the plugin's chat command
_FOLDER = Path(__file__).parent


@cache
def agent_names() -> tuple[str, ...]:
    """Return every agent's name, the default first."""
    modules = (path.name.removesuffix(".py") for path in _FOLDER.iterdir())
    names = {module.replace("_", "-") for module in modules if module[0].isalpha() and module.isidentifier()}
    return (DEFAULT_AGENT, *sorted(names - {DEFAULT_AGENT, "profile", "data"}))


@cache
def profile_named(name: str) -> Profile:
    profile: Profile = import_module(f"nightkeep.agents.{name.replace('-', '_')}").PROFILE
    return profile


@cache
def all_profiles() -> tuple[Profile, ...]:
    return tuple(map(profile_named, agent_names()))


@lru_cache(maxsize=8)  # each rule asks of the same snapshots
def detect(site: Site) -> Profile | None:
    """Return the profile that fits a workspace's files best, if any fits. The default wins a tie."""
    best, best_fit = None, Fit.NO
    for profile in all_profiles():
        if best_fit < Fit.SURE and (match := profile.match(site)) > best_fit:
            best, best_fit = profile, match
    return best


def repository_folder(folder: Path) -> Path:
    """Return where the repository for a folder's memory belongs: there, unless an agent would delete it."""
    is_unsafe = any(profile.deletes_repository_in(folder) for profile in all_profiles())
    return folder.parent if is_unsafe else folder


def skill_text() -> str:
    """Return SKILL.md, which teaches any agent to keep its memory."""
    return (_FOLDER / "data" / "SKILL.md").read_text(encoding="utf-8")


def trust_of(repo: Repo, root: str, path: str) -> Trust:
    """Return whether the agent would go on loading a file of the workspace at `root`."""
    working = WorkingSnapshot(repo)
    record = trust_records(repo, root, [path]).get(working.resolve(path) or path)
    if record is None:
        return "unrecorded"
    if not record.is_trusted:
        return "untrusted"
    if record.vouches_for(working.read(path)):
        return "current"
    return "stale" if record.is_rule_known else "unknown"


def untrusted_paths(repo: Repo, root: str, paths: Collection[str]) -> set[str]:
    """Return those of `paths` that the agent has marked as untrusted. An overflow has its note's trust."""
    marked: set[str | None] = set()
    for path, record in trust_records(repo, root, paths).items():
        if not record.is_trusted:
            marked |= {path, WorkingSnapshot(repo).resolve(record.overflow)}
    return set(paths) & marked


def is_agents_version(repo: Repo, root: str, path: str, data: bytes) -> bool:
    """Return whether `data` is a trusted file just as the agent's own tools last wrote it."""
    record = trust_records(repo, root, [path]).get(path)
    return bool(record and record.vouches_for(data))


def trust_records(repo: Repo, root: str, paths: Collection[str]) -> Mapping[str, TrustRecord]:
    """Return the records of at least these files, by real path.

    Every agent is asked, because detection can be wrong, and trust that is lost does not come back.
    """
    return ChainMap(*(profile.trust_records(repo, root, paths) for profile in all_profiles()))
