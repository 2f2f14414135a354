from typing import Any

from nightkeep.cli.decision_report import proposal_json
from nightkeep.review.branch import Promotion
from nightkeep.review.listing import listed
from nightkeep.review.queue import Queue


def promotion_json(queue: Queue, promotion: Promotion) -> dict[str, Any]:
    return proposal_json(listed(queue, promotion))
