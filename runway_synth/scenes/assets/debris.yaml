# FOD-A's classes as models. A model is about 1 long, along x, and is scaled to `size_m`.
# Parts are listed from the bottom up. docs/ground.md explains the shapes.
materials:
  steel: {metal: 0.8, albedos: [[0.5, 0.51, 0.53], [0.32, 0.33, 0.35], [0.62, 0.62, 0.62]]}
  hardware: {metal: 0.7, albedos: [[0.5, 0.51, 0.53], [0.5, 0.4, 0.16], [0.1, 0.1, 0.11], [0.6, 0.6, 0.6], [0.22, 0.11, 0.06]]}
  alloy: {metal: 0.75, albedos: [[0.62, 0.63, 0.65], [0.5, 0.48, 0.3], [0.42, 0.44, 0.47]]}
  dark: {metal: 0.1, albedos: [[0.015, 0.015, 0.017], [0.035, 0.035, 0.04]]}
  bright: {metal: 0.15, albedos: [[0.55, 0.03, 0.03], [0.7, 0.48, 0.02], [0.03, 0.12, 0.5], [0.75, 0.17, 0.02], [0.03, 0.3, 0.1]]}
  rubber: {metal: 0.1, albedos: [[0.02, 0.02, 0.02], [0.25, 0.04, 0.03], [0.04, 0.05, 0.08], [0.03, 0.15, 0.07]]}
  plastic: {metal: 0.15, albedos: [[0.7, 0.7, 0.68], [0.25, 0.38, 0.6], [0.7, 0.6, 0.1], [0.03, 0.03, 0.03], [0.6, 0.1, 0.05]]}
  paper: {metal: 0, albedos: [[0.8, 0.8, 0.77], [0.78, 0.74, 0.58]]}
  paint: {metal: 0, albedos: [[0.8, 0.8, 0.77], [0.72, 0.52, 0.04], [0.5, 0.06, 0.04]]}
  stone: {metal: 0, albedos: [[0.3, 0.27, 0.22], [0.42, 0.36, 0.28], [0.12, 0.11, 0.1], [0.5, 0.48, 0.44]]}
  timber: {metal: 0, albedos: [[0.5, 0.33, 0.16], [0.3, 0.18, 0.09], [0.55, 0.43, 0.27]]}
  grain: {metal: 0, albedos: [[0.2, 0.11, 0.05]]}
  copper: {metal: 0.6, albedos: [[0.6, 0.27, 0.1]]}
  tape: {metal: 0.2, albedos: [[0.38, 0.39, 0.41], [0.03, 0.03, 0.03], [0.05, 0.15, 0.5], [0.6, 0.45, 0.2]]}

classes:
  AdjustableClamp:
    size_m: [0.04, 0.1]
    parts:
      - {cord: {arc: [0.42, 0, 360]}, radius: [0.02, 0.09], material: steel}
      - {cord: {arc: [0.47, 10, 75]}, radius: [0.012, 0.09], material: steel}
      - {rod: [[-0.14, 0.07], [0.14, 0.07]], at: [0, 0.5, 0.1], material: steel}
      - {rod: [[0.14, 0.04], [0.2, 0.04], [0.2, 0.075], [0.28, 0.075]], sides: 6, at: [0, 0.5, 0.1], material: hardware}
  AdjustableWrench:
    size_m: [0.15, 0.3]
    parts:
      - {plate: [[-0.5, -0.02, 0.02], [-0.47, -0.05, 0.05], [0.15, -0.035, 0.035], [0.27, -0.11, 0.09], [0.37, -0.12, 0.13]], thick: 0.04, material: steel}
      - {plate: [[0.37, 0.04, 0.13], [0.45, 0.06, 0.125], [0.52, 0.08, 0.1]], thick: 0.04, material: steel}
      - {plate: [[0.36, -0.12, -0.03], [0.45, -0.09, -0.015], [0.52, -0.02, 0]], thick: 0.04, material: steel}
      - {plate: [[-0.41, -0.055, 0.055], [0.08, -0.043, 0.043]], thick: 0.05, material: bright, chance: 0.45}
      - {plate: [[0.25, -0.06, 0.05], [0.31, -0.06, 0.05]], thick: 0.042, material: dark}
      - {plate: [[0.255, -0.05, -0.04], [0.305, -0.045, -0.035]], thick: 0.046, material: steel, repeat: [4, 0, 0.025]}
      - {disc: [[0.025, 0.042]], at: [-0.45, 0, 0], material: dark}
  Battery:
    size_m: [0.044, 0.062]
    parts:
      - {rod: [[-0.5, 0.135], [-0.48, 0.14]], material: steel}
      - {rod: [[-0.48, 0.145], [0.15, 0.145]], material: rubber}
      - {rod: [[0.15, 0.145], [0.45, 0.145]], material: copper}
      - {rod: [[0.45, 0.055], [0.5, 0.05]], at: [0, 0, 0.09], material: steel}
      - {plate: [[-0.35, -0.03, 0.03], [0.05, -0.03, 0.03]], thick: 0.003, at: [0, 0, 0.29], material: paper, chance: 0.7}
  Bolt:
    size_m: [0.03, 0.11]
    parts:
      - &shank {rod: [[-0.5, 0.065], [0.38, 0.07]], at: [0, 0, 0.05], material: hardware}
      - &thread {rod: [[-0.5, 0.06], [-0.48, 0.085], [-0.46, 0.06]], sides: 8, at: [0, 0, 0.035], material: hardware, repeat: [11, 0.04, 0]}
      - &head {rod: [[0.38, 0.15], [0.48, 0.15], [0.5, 0.125]], sides: 6, material: hardware}
  BoltNutSet:
    size_m: [0.04, 0.11]
    parts: [*shank, *thread, *head, {rod: [[-0.36, 0.13], [-0.34, 0.155], [-0.22, 0.155], [-0.2, 0.13]], sides: 6, material: steel}]
  BoltWasher:
    size_m: [0.03, 0.1]
    parts: [*shank, *thread, *head, {rod: [[0.32, 0.23], [0.355, 0.23]], at: [0, 0, -0.06], material: steel}]
  ClampPart:
    size_m: [0.05, 0.12]
    parts:
      - {cord: {arc: [0.48, -10, 190]}, radius: [0.018, 0.07], material: steel}
      - {rod: [[-0.08, 0.06], [0.1, 0.06]], at: [0.48, -0.1, 0], material: steel}
  Cutter:
    size_m: [0.13, 0.17]
    parts:
      - {plate: [[0.3, -0.05, 0.05], [0.42, -0.05, 0.05], [0.52, -0.05, -0.048]], thick: 0.03, material: alloy}
      - {plate: [[-0.5, -0.05, 0.05], [-0.45, -0.1, 0.09], [-0.1, -0.115, 0.09], [0.2, -0.08, 0.09], [0.33, -0.06, 0.065]], thick: 0.09, material: bright}
      - {plate: [[-0.46, -0.1, -0.05], [-0.1, -0.118, -0.05], [0.18, -0.085, -0.05]], thick: 0.095, material: dark}
      - {plate: [[-0.3, -0.015, 0.035], [0.32, -0.015, 0.035]], thick: 0.094, material: steel}
      - {plate: [[-0.1, -0.03, 0.05], [0.04, -0.03, 0.05]], thick: 0.12, material: dark}
  FuelCap:
    size_m: [0.06, 0.1]
    parts:
      - {disc: [[0.5, 0], [0.5, 0.14], [0.44, 0.2]], sides: 20, material: steel}
      - {disc: [[0.4, 0.2], [0.38, 0.23]], sides: 20, material: bright}
      - {plate: [[-0.36, -0.05, 0.05], [-0.2, -0.09, 0.09], [0.2, -0.09, 0.09], [0.36, -0.05, 0.05]], thick: 0.12, at: [0, 0, 0.23], material: dark}
      - {cord: {wander: 0.7}, radius: [0.015, 0.015], at: [0.85, 0, 0], material: steel, chance: 0.3}
  Hammer:
    size_m: [0.27, 0.36]
    parts:
      - {rod: [[-0.5, 0.048], [-0.1, 0.04]], material: rubber}
      - {rod: [[-0.1, 0.038], [0.42, 0.03]], material: bright}
      - {cord: {path: [[0.44, 0], [0.44, 0.08], [0.41, 0.15], [0.36, 0.21]]}, radius: [0.04, 0.04], taper: 0.15, material: steel}
      - {rod: [[-0.17, 0.045], [-0.11, 0.045], [-0.09, 0.028], [-0.04, 0.05], [0.05, 0.05]], turn_deg: 90, at: [0.44, 0, 0], material: steel}
  Hose:
    size_m: [0.18, 0.45]
    parts:
      - {cord: {arc: [1.1, 65, 115]}, radius: [0.045, 0.045], at: [0, -1.05, 0], material: rubber}
      - {cord: {arc: [1.1, 62, 66]}, radius: [0.055, 0.055], at: [0, -1.05, 0], material: steel}
      - {cord: {arc: [1.1, 110, 112]}, radius: [0.053, 0.053], at: [0, -1.05, 0], material: steel, chance: 0.7}
  Label:
    size_m: [0.05, 0.1]
    parts:
      - {plate: [[-0.5, -0.3, 0.3], [0.5, -0.3, 0.3]], thick: 0.006, material: paper}
      - {plate: [[-0.5, 0.2, 0.3], [0.5, 0.2, 0.3]], thick: 0.007, material: bright, chance: 0.5}
      - {plate: [[-0.4, -0.24, -0.02], [-0.378, -0.24, -0.02]], thick: 0.007, material: dark, repeat: [15, 0.055, 0], scatter: 0.012}
      - {plate: [[-0.4, 0.05, 0.075], [0.2, 0.05, 0.075]], thick: 0.007, material: dark, repeat: [2, 0, 0.07]}
  LuggagePart:
    size_m: [0.06, 0.12]
    parts:
      - {disc: [[0.28, 0], [0.33, 0.05], [0.33, 0.17], [0.28, 0.22]], sides: 18, at: [-0.17, 0, 0], material: dark}
      - {disc: [[0.19, 0.225]], at: [-0.17, 0, 0], material: plastic}
      - {plate: [[-0.24, -0.07, 0.07], [0.15, -0.14, 0.18], [0.38, -0.2, 0.2]], thick: 0.05, at: [0, 0, 0.22], material: dark}
      - {plate: [[0.38, -0.27, 0.27], [0.48, -0.27, 0.27]], thick: 0.3, material: dark}
      - {disc: [[0.045, 0.28]], at: [-0.17, 0, 0], material: steel}
  LuggageTag:
    size_m: [0.13, 0.2]
    parts:
      - {plate: [[-0.5, -0.15, 0.15], [0.08, -0.15, 0.15], [0.17, -0.07, 0.07]], thick: 0.015, material: plastic}
      - {plate: [[-0.45, -0.11, 0.11], [0.02, -0.11, 0.11]], thick: 0.017, material: paper}
      - {plate: [[-0.41, -0.07, -0.062], [-0.04, -0.07, -0.062]], thick: 0.018, material: dark, repeat: [3, 0, 0.06]}
      - {cord: {path: [[0.1, 0], [0.3, 0.05], [0.48, 0.05], [0.5, -0.02], [0.3, -0.03], [0.1, 0]]}, radius: [0.016, 0.012], material: dark}
  MetalPart:
    size_m: [0.04, 0.13]
    parts:
      - {plate: [[-0.5, -0.18, 0.18], [0.15, -0.18, 0.18], [0.2, -0.18, 0.45], [0.5, -0.18, 0.45]], thick: 0.04, material: hardware, scatter: 0.05}
      - {disc: [[0.06, 0.042]], at: [-0.33, 0, 0], material: dark, repeat: [3, 0.32, 0.02]}
      - {plate: [[-0.5, -0.22, -0.18], [0.5, -0.22, -0.18]], thick: 0.22, material: hardware, chance: 0.7}
  MetalSheet:
    size_m: [0.12, 0.35]
    parts:
      - {plate: [[-0.5, -0.38, 0.38], [0.5, -0.38, 0.38]], thick: 0.008, material: alloy, scatter: 0.04}
      - {disc: [[0.012, 0.009]], sides: 6, at: [-0.4, 0.28, 0], material: dark, repeat: [5, 0.2, 0], mirror: true}
      - {disc: [[0.025, 0.009]], sides: 8, at: [-0.1, 0, 0], material: dark, repeat: [2, 0.25, 0], scatter: 0.1, chance: 0.6}
  Nail:
    size_m: [0.04, 0.1]
    parts:
      - {rod: [[-0.5, 0.002], [-0.42, 0.025], [0.48, 0.025]], sides: 8, at: [0, 0, 0.02], material: hardware}
      - {rod: [[0.48, 0.07], [0.5, 0.065]], material: hardware}
  Nut:
    size_m: [0.012, 0.035]
    parts:
      - {disc: [[0.5, 0], [0.5, 0.34], [0.44, 0.4]], hole: 0.26, sides: 6, material: hardware}
  PaintChip:
    size_m: [0.02, 0.08]
    parts:
      - {lump: [0.5, 0.36, 0.008], rough: 0.3, sides: 13, material: paint}
  Pen:
    size_m: [0.13, 0.15]
    parts:
      - {rod: [[-0.5, 0.003], [-0.42, 0.03]], at: [0, 0, 0.005], material: steel}
      - {rod: [[-0.42, 0.03], [-0.38, 0.036], [0.2, 0.036]], material: plastic}
      - {rod: [[0.2, 0.04], [0.45, 0.04], [0.45, 0.02], [0.5, 0.02]], material: bright}
      - {plate: [[0.15, 0.046, 0.062], [0.4, 0.046, 0.062], [0.43, 0.03, 0.06]], thick: 0.05, material: steel}
  PlasticPart:
    size_m: [0.04, 0.16]
    parts:
      - {plate: [[-0.5, -0.25, 0.25], [0.1, -0.25, 0.25], [0.25, -0.1, 0.25], [0.3, -0.16, 0.25], [0.5, 0.2, 0.25]], thick: 0.03, material: plastic, scatter: 0.05}
      - {plate: [[-0.5, 0.21, 0.25], [0.45, 0.21, 0.25]], thick: 0.13, material: plastic}
      - {plate: [[-0.42, -0.2, 0.2], [-0.39, -0.2, 0.2]], thick: 0.09, material: plastic, repeat: [3, 0.18, 0], chance: 0.7}
  Pliers:
    size_m: [0.14, 0.22]
    parts:
      - {plate: [[0.02, -0.07, -0.03], [0.17, -0.04, 0.05], [0.28, 0.004, 0.06], [0.5, 0.012, 0.025]], thick: 0.05, material: steel, mirror: true}
      - {cord: {path: [[0.05, 0.045], [-0.1, 0.1], [-0.3, 0.135], [-0.5, 0.12]]}, radius: [0.03, 0.03], material: bright, mirror: true}
      - {disc: [[0.055, 0], [0.055, 0.06]], at: [0.19, 0, 0], material: steel}
  Rock:
    size_m: [0.02, 0.09]
    parts:
      - {lump: [0.5, 0.38, 0.26], rough: 0.14, sides: 9, material: stone}
  Screw:
    size_m: [0.025, 0.07]
    parts:
      - {rod: [[-0.5, 0.002], [-0.35, 0.045], [0.36, 0.05]], sides: 8, at: [0, 0, 0.05], material: hardware}
      - {rod: [[-0.4, 0.04], [-0.38, 0.082], [-0.36, 0.04]], sides: 8, at: [0, 0, 0.018], material: hardware, repeat: [8, 0.085, 0]}
      - {rod: [[0.36, 0.05], [0.48, 0.15], [0.5, 0.15]], material: hardware}
  Screwdriver:
    size_m: [0.14, 0.26]
    parts:
      - {rod: [[-0.05, 0.014], [0.44, 0.014]], sides: 8, at: [0, 0, 0.04], material: steel}
      - {plate: [[0.42, -0.014, 0.014], [0.45, -0.022, 0.022], [0.5, -0.014, 0.014]], thick: 0.008, at: [0, 0, 0.05], material: dark}
      - {rod: [[-0.5, 0.035], [-0.46, 0.062], [-0.18, 0.06], [-0.13, 0.038], [-0.08, 0.05], [-0.05, 0.03]], material: bright}
      - {plate: [[-0.44, 0.018, 0.04], [-0.2, 0.018, 0.04]], thick: 0.004, at: [0, 0, 0.112], material: dark, mirror: true, chance: 0.7}
  SodaCan:
    size_m: [0.115, 0.135]
    parts:
      - {rod: [[-0.5, 0.21], [-0.45, 0.27]], sides: 18, material: alloy}
      - {rod: [[-0.45, 0.27], [-0.15, 0.27]], sides: 18, material: bright}
      - {rod: [[-0.15, 0.27], [0.02, 0.27]], sides: 18, material: paper}
      - {rod: [[0.02, 0.27], [0.38, 0.27]], sides: 18, material: bright}
      - {rod: [[0.38, 0.27], [0.47, 0.215], [0.5, 0.225]], sides: 18, material: alloy}
  Tape:
    size_m: [0.06, 0.12]
    parts:
      - {plate: [[0, 0.44, 0.46], [0.35, 0.42, 0.56], [0.75, 0.38, 0.62]], thick: 0.01, material: tape, chance: 0.6}
      - {disc: [[0.34, 0], [0.34, 0.3]], hole: 0.31, sides: 20, material: timber}
      - {disc: [[0.47, 0], [0.47, 0.3]], hole: 0.34, sides: 20, inner_wall: false, material: tape}
  Washer:
    size_m: [0.015, 0.04]
    parts:
      - {disc: [[0.5, 0], [0.5, 0.06]], hole: 0.22, sides: 20, material: hardware}
  Wire:
    size_m: [0.1, 0.35]
    parts:
      - {cord: {wander: 1.5}, radius: [0.009, 0.009], material: rubber}
      - {cord: {wander: 1.2}, radius: [0.007, 0.007], material: bright, chance: 0.3}
  Wood:
    size_m: [0.06, 0.25]
    parts:
      - {plate: [[-0.5, -0.09, 0.1], [0.3, -0.1, 0.09], [0.38, -0.02, 0.09], [0.5, 0.04, 0.06]], thick: 0.07, material: timber, scatter: 0.015}
      - {plate: [[-0.46, -0.06, -0.058], [-0.1, -0.055, -0.045], [0.28, -0.06, -0.058]], thick: 0.071, material: grain, repeat: [4, 0, 0.04], scatter: 0.012}
  Wrench:
    size_m: [0.12, 0.25]
    parts:
      - {plate: [[-0.38, -0.03, 0.03], [0.32, -0.04, 0.04], [0.36, -0.085, 0.085], [0.4, -0.1, 0.1]], thick: 0.025, material: steel}
      - {plate: [[0.4, 0.035, 0.1], [0.46, 0.045, 0.09], [0.52, 0.048, 0.06]], thick: 0.025, material: steel, mirror: true}
      - {disc: [[0.075, 0], [0.075, 0.04]], hole: 0.045, at: [-0.44, 0, 0], material: steel}
