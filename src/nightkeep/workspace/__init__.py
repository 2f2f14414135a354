"""What a workspace is: discovery, config, the ledger and safe writes."""
