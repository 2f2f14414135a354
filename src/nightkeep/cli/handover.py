from nightkeep.cli.review import say_hand_over as say_hand_over
