from nightkeep.cli.review import exit_code as exit_code
from nightkeep.cli.review import print_decided as print_decided
