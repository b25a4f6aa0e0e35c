# Whole landings at five frames a second: approach, flare and rollout. Each takes 300 rows.
name: sequences
splits: {train: 1200, validation: 300, test: 300}
shard_rows: 300
sequence: {}
