# Altered copies of the dataset at source.path, each in its parent's group and split.
# Here `clear` and `day` mean "as the parent is".
name: variants
variants: {count: 3}
conditions:
  weather: {clear: 0.45, overcast: 0.1, fog: 0.1, mist: 0.1, rain: 0.15, snow: 0.1}
  lighting: {day: 0.64, dawn: 0.08, dusk: 0.12, night: 0.16}
# Photos come with a camera's faults already, so fewer are added than to a rendering.
effects:
  layered_fog: 0
  cockpit: 0
  wipers: 0.12
  propeller: 0.1
  dirt: 0.2
  reflections: 0.15
  glare: 0.3
  exposure_error: 0.5
  colour_cast: 0.4
  vignette: 0.3
  blur: 0.3
  sharpening: 0.2
  noise: 0.5
  compression: 0.3
