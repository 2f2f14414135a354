from nightkeep.agents import SKILL_NAME as SKILL_NAME
from nightkeep.agents import skill_text as skill_text
