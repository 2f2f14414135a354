from nightkeep.review.branch import proposal_line as proposal_line
from nightkeep.review.branch import with_entry as with_entry
