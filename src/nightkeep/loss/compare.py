from nightkeep.loss.removals import find_losses as find_losses
