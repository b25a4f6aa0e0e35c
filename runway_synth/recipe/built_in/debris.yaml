# Foreign objects on pavement, from close by. Day, dusk and night are FOD-A's bright, dim and dark.
name: debris
size: 512x512
debris: {}
conditions:
  weather: {clear: 0.5, overcast: 0.5}
  lighting: {day: 0.65, dusk: 0.2, night: 0.15}
  surface_state: {dry: 0.65, wet: 0.35}
world: {clouds: 0.3}
effects: {cockpit: 0, undercarriage: 0, landing_light: 0, dirt: 0.1, glare: 0, distortion: 0,
  colour_cast: 0.3, exposure_error: 0.5}
