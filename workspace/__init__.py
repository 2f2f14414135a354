"""What a workspace is: git snapshots, discovery, entries, config, the ledger and safe writes."""
