# Foreign objects on pavement, from close by. Day, dusk and night are FOD-A's bright, dim and dark.
name: debris
size: 512x512
debris: {}
conditions:
  weather: {clear: 0.55, overcast: 0.45}
  lighting: {day: 0.65, dusk: 0.15, night: 0.2}
  surface_state: {dry: 0.7, wet: 0.3}
world: {clouds: 0.3}
effects: {cockpit: 0, undercarriage: 0, landing_light: 0, dirt: 0, glare: 0, distortion: 0,
  colour_cast: 0.5, blur: 0.6}
