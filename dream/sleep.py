from nightkeep.dream.night import DreamOptions as DreamOptions
