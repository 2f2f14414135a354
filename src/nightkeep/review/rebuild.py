from nightkeep.review.intake import remaining as remaining
