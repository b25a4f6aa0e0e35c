# Taxiing, holding, lining up and rolling, seen from the cockpit or the tail.
name: ground
ground: {}
conditions:
  weather: {clear: 0.55, overcast: 0.25, rain: 0.1, fog: 0.03, mist: 0.03, snow: 0.04}
effects: {cockpit: 0.9, flight_deck: 0.1, undercarriage: 0, propeller: 0.85}
