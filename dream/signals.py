from nightkeep.dream.deep import WEIGHTS as WEIGHTS
