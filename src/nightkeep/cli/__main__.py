from nightkeep.cli.entry import main

main()
