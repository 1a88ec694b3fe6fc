"""What a traced launch shows: its timeline, and why it took as long as it did."""
