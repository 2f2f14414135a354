"""The date and time in a workspace's own zone."""

from datetime import datetime
from zoneinfo import ZoneInfo

from nightkeep.workspace.settings import Settings


def now(settings: Settings) -> datetime:
    return datetime.now().astimezone(ZoneInfo(settings.timezone) if settings.timezone else None)
