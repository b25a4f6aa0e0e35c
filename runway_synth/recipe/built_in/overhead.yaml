# Airports from above, with the type of each parked aircraft.
name: overhead
size: 768x768
overhead: {}
airport: {length_m: [2000, 3800], width_m: {45: 3, 60: 1}}
conditions:
  weather: {clear: 0.96, overcast: 0.04}
  lighting: day
  visibility_m: [120000, 600000]
  sun_elevation_deg: [14, 72]
world: {aircraft_on_runway: 0, clouds: 0.12}
effects: {cockpit: 0, undercarriage: 0, dirt: 0, glare: 0, distortion: 0, vignette: 0, low_ceiling: 0, precipitation: 0}
