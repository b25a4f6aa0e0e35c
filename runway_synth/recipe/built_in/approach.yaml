# Single frames on approach, under every condition. Unlisted settings keep the defaults
# that docs/recipes.md gives.
name: approach
