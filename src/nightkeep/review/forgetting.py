from nightkeep.review.intake import forget_entries as forget_entries
