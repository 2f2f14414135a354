from nightkeep.review.queue import Queue

unmerged_commits = Queue.unmerged_commits
