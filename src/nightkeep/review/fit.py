from nightkeep.review.intake import require_fit_text as require_fit_text
