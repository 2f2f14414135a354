"""Messages to the owner, through the services that Apprise knows."""
