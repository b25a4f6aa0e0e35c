# Single frames on approach, under every condition. Unlisted settings keep the defaults
# that docs/recipes.md gives.
name: approach
splits: {train: 1000, validation: 100, test: 100}
