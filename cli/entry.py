"""The process's entry point."""


def main() -> None:
    from nightkeep.cli.app import nightkeep

    nightkeep(prog_name="nightkeep")
