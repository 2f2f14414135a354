from nightkeep.review.applying import commit_applied as commit_applied
