# Rendered frames, or those at source.path, repainted under ControlNet and then checked.
name: diffusion
diffusion: {}
pose: {distance_m: [80, 900], no_runway_share: 0}
# A model could turn these into anything, and no check would notice what they no longer hide.
effects:
  cockpit: 0
  undercarriage: 0
  wipers: 0
  propeller: 0
  drops: 0
  dirt: 0
  reflections: 0
  noise: 0
  compression: 0
