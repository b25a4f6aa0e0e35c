# FOD-A's classes as models. A model is about 1 long, along x, and is scaled to `size_m`.
# Each class has several shapes, whose parts are listed from the bottom up. See docs/ground.md.
materials:
  steel: {metal: 0.9, gloss: 0.9, albedos: [[0.5, 0.51, 0.53], [0.3, 0.31, 0.33], [0.6, 0.6, 0.6]]}
  tool: {metal: 0.85, gloss: 0.85, albedos: [[0.5, 0.51, 0.53], [0.28, 0.29, 0.3], [0.62, 0.62, 0.62], [0.06, 0.06, 0.07], [0.13, 0.13, 0.14]]}
  hardware: {metal: 0.85, gloss: 0.75, albedos: [[0.45, 0.46, 0.48], [0.45, 0.37, 0.16], [0.32, 0.29, 0.17], [0.04, 0.04, 0.05], [0.22, 0.22, 0.23], [0.58, 0.58, 0.58], [0.17, 0.09, 0.05]]}
  alloy: {metal: 0.85, gloss: 0.7, albedos: [[0.6, 0.61, 0.63], [0.48, 0.45, 0.3], [0.4, 0.42, 0.45]]}
  copper: {metal: 0.8, gloss: 0.7, albedos: [[0.6, 0.27, 0.1]]}
  can: {metal: 0.55, gloss: 0.9, print: 1, albedos: [[0.55, 0.02, 0.03], [0.02, 0.1, 0.5], [0.03, 0.3, 0.1], [0.55, 0.55, 0.57], [0.03, 0.03, 0.03], [0.7, 0.3, 0.03]]}
  crushed: {metal: 0.6, gloss: 0.9, print: 1, rough: 1, albedos: [[0.55, 0.02, 0.03], [0.02, 0.1, 0.5], [0.03, 0.3, 0.1], [0.4, 0.4, 0.42], [0.7, 0.3, 0.03]]}
  streamer: {print: 1, rough: 0.3, albedos: [[0.6, 0.02, 0.04], [0.7, 0.05, 0.1], [0.75, 0.2, 0.03]]}
  dark: {gloss: 0.5, albedos: [[0.012, 0.012, 0.014], [0.035, 0.035, 0.04]]}
  bright: {gloss: 0.8, albedos: [[0.55, 0.02, 0.025], [0.75, 0.52, 0.02], [0.02, 0.1, 0.5], [0.75, 0.17, 0.02], [0.03, 0.3, 0.1]]}
  grip: {gloss: 0.6, albedos: [[0.45, 0.02, 0.025], [0.7, 0.5, 0.02], [0.02, 0.08, 0.42], [0.12, 0.22, 0.45], [0.7, 0.16, 0.02], [0.015, 0.015, 0.018], [0.03, 0.03, 0.035], [0.18, 0.02, 0.02]]}
  rubber: {gloss: 0.4, albedos: [[0.02, 0.02, 0.02], [0.2, 0.03, 0.025], [0.04, 0.05, 0.08], [0.03, 0.12, 0.06], [0.03, 0.03, 0.03]]}
  plastic: {gloss: 0.75, albedos: [[0.75, 0.75, 0.73], [0.2, 0.33, 0.6], [0.8, 0.58, 0.03], [0.03, 0.03, 0.03], [0.6, 0.08, 0.05], [0.25, 0.26, 0.28], [0.1, 0.4, 0.2]]}
  wrapper: {gloss: 0.8, print: 0.9, albedos: [[0.55, 0.03, 0.05], [0.02, 0.02, 0.02], [0.7, 0.5, 0.03], [0.03, 0.12, 0.45], [0.55, 0.55, 0.56]]}
  sticker: {gloss: 0.3, print: 0.6, albedos: [[0.85, 0.85, 0.83], [0.8, 0.76, 0.55], [0.8, 0.4, 0.1]]}
  paper: {albedos: [[0.85, 0.85, 0.82], [0.78, 0.74, 0.58]]}
  paint: {gloss: 0.3, albedos: [[0.8, 0.8, 0.77], [0.72, 0.52, 0.04], [0.5, 0.06, 0.04], [0.3, 0.48, 0.75], [0.04, 0.04, 0.045], [0.3, 0.31, 0.33], [0.1, 0.3, 0.15]]}
  stone: {rough: 0.95, albedos: [[0.3, 0.27, 0.22], [0.42, 0.33, 0.22], [0.1, 0.095, 0.09], [0.5, 0.48, 0.44], [0.22, 0.13, 0.07]]}
  timber: {rough: 0.5, gloss: 0.2, albedos: [[0.5, 0.33, 0.16], [0.3, 0.18, 0.09], [0.55, 0.43, 0.27]]}
  bark: {rough: 0.95, albedos: [[0.2, 0.13, 0.09], [0.3, 0.24, 0.18], [0.1, 0.07, 0.05]]}
  grain: {albedos: [[0.2, 0.11, 0.05]]}
  tape: {gloss: 0.7, albedos: [[0.38, 0.39, 0.41], [0.02, 0.02, 0.02], [0.05, 0.15, 0.5], [0.6, 0.45, 0.2]]}

classes:
  AdjustableClamp:
    size_m: [0.04, 0.1]
    shapes:
      - - {cord: {arc: [0.42, 0, 360]}, radius: [0.02, 0.09], material: steel}
        - {cord: {arc: [0.47, 10, 75]}, radius: [0.012, 0.09], material: steel}
        - {rod: [[-0.14, 0.07], [0.14, 0.07]], at: [0, 0.5, 0.1], material: steel}
        - {rod: [[0.14, 0.04], [0.2, 0.04], [0.2, 0.075], [0.28, 0.075]], sides: 6, at: [0, 0.5, 0.1], material: hardware}
      - - {cord: {arc: [0.45, 0, 360]}, radius: [0.015, 0.12], material: steel}
        - {cord: {arc: [0.53, -70, 30]}, radius: [0.012, 0.12], material: steel}
        - {plate: [[-0.12, 0.42, 0.58], [0.14, 0.42, 0.58]], thick: 0.25, material: hardware}
      - - {cord: {path: [[0.42, -0.12], [0.45, 0.3], [-0.45, 0.3], [-0.42, -0.12]]}, radius: [0.06, 0.04], material: grip}
        - {rod: [[-0.75, 0.025], [0.05, 0.025], [0.05, 0.07], [0.09, 0.07]], at: [0, -0.1, 0], material: steel}
        - {rod: [[-0.18, 0.015], [0.18, 0.015]], turn_deg: 90, at: [-0.72, -0.1, 0], material: steel}
  AdjustableWrench:
    size_m: [0.15, 0.3]
    shapes:
      - - {plate: [[-0.5, -0.02, 0.02], [-0.47, -0.05, 0.05], [0.15, -0.035, 0.035], [0.27, -0.11, 0.09], [0.37, -0.12, 0.13]], thick: 0.04, material: steel}
        - {plate: [[0.37, 0.04, 0.13], [0.45, 0.06, 0.125], [0.52, 0.08, 0.1]], thick: 0.04, material: steel}
        - {plate: [[0.36, -0.12, -0.03], [0.45, -0.09, -0.015], [0.52, -0.02, 0]], thick: 0.04, material: steel}
        - {plate: [[-0.41, -0.055, 0.055], [0.08, -0.043, 0.043]], thick: 0.05, material: bright, chance: 0.45}
        - {plate: [[0.25, -0.06, 0.05], [0.31, -0.06, 0.05]], thick: 0.042, material: dark}
        - {plate: [[0.255, -0.05, -0.04], [0.305, -0.045, -0.035]], thick: 0.046, material: steel, repeat: [4, 0, 0.025]}
        - {disc: [[0.025, 0.042]], at: [-0.45, 0, 0], material: dark}
      - - {plate: [[-0.5, -0.03, 0.03], [-0.46, -0.065, 0.065], [0.15, -0.05, 0.05], [0.24, -0.11, 0.1], [0.33, -0.15, 0.14], [0.39, -0.14, 0.15]], thick: 0.05, material: tool}
        - {plate: [[0.39, 0.03, 0.15], [0.46, 0.04, 0.13], [0.52, 0.06, 0.08]], thick: 0.05, material: tool}
        - {plate: [[0.38, -0.14, -0.02], [0.46, -0.1, -0.005], [0.52, -0.01, 0.01]], thick: 0.05, material: tool}
        - {rod: [[-0.05, 0.03], [0.05, 0.03]], turn_deg: 90, at: [0.28, -0.02, 0.01], material: steel}
        - {plate: [[-0.5, -0.04, 0.04], [-0.46, -0.075, 0.075], [0.1, -0.06, 0.06]], thick: 0.07, bevel: 0.5, material: grip}
        - {plate: [[0.08, -0.065, 0.065], [0.12, -0.065, 0.065]], thick: 0.072, material: bright, chance: 0.6}
  Battery:
    size_m: [0.044, 0.062]
    shapes:
      - - {rod: [[-0.5, 0.135], [-0.48, 0.14]], material: steel}
        - {rod: [[-0.48, 0.145], [0.15, 0.145]], material: rubber}
        - {rod: [[0.15, 0.145], [0.45, 0.145]], material: copper}
        - {rod: [[0.45, 0.055], [0.5, 0.05]], at: [0, 0, 0.09], material: steel}
        - {plate: [[-0.35, -0.03, 0.03], [0.05, -0.03, 0.03]], thick: 0.003, at: [0, 0, 0.29], material: paper, chance: 0.7}
      - - {rod: [[-0.5, 0.12], [-0.48, 0.125], [0.46, 0.125]], material: wrapper}
        - {rod: [[0.46, 0.05], [0.5, 0.045]], at: [0, 0, 0.075], material: steel}
      - - {rod: [[-0.5, 0.13], [0.1, 0.13]], material: wrapper}
        - {rod: [[0.1, 0.13], [0.46, 0.13], [0.47, 0.05], [0.5, 0.05]], material: steel}
      - - {plate: [[-0.5, -0.27, 0.27], [0.42, -0.27, 0.27]], thick: 0.32, bevel: 0.15, material: wrapper}
        - {rod: [[0.42, 0.08], [0.5, 0.08]], at: [0, 0.13, 0.08], material: steel, mirror: true}
      - - {rod: [[-0.5, 0.1], [-0.48, 0.11], [0.22, 0.11]], material: sticker}
        - {rod: [[0.22, 0.11], [0.28, 0.11]], material: bright}
        - {rod: [[0.28, 0.11], [0.46, 0.11], [0.47, 0.04], [0.5, 0.04]], material: tool}
  Bolt:
    size_m: [0.03, 0.11]
    shapes:
      - - &shank {rod: [[-0.5, 0.065], [0.38, 0.07]], at: [0, 0, 0.05], material: hardware}
        - &thread {rod: [[-0.5, 0.06], [-0.48, 0.085], [-0.46, 0.06]], sides: 8, at: [0, 0, 0.035], material: hardware, repeat: [11, 0.04, 0]}
        - &head {rod: [[0.38, 0.15], [0.48, 0.15], [0.5, 0.125]], sides: 6, material: hardware}
      - - {rod: [[-0.5, 0.04], [0.42, 0.045]], at: [0, 0, 0.03], material: hardware}
        - {rod: [[-0.5, 0.04], [-0.488, 0.052], [-0.476, 0.04]], sides: 8, at: [0, 0, 0.023], material: hardware, repeat: [8, 0.024, 0]}
        - {rod: [[0.42, 0.085], [0.49, 0.085], [0.5, 0.07]], sides: 6, material: hardware}
      - - {rod: [[-0.5, 0.1], [-0.47, 0.125], [0.25, 0.125]], at: [0, 0, 0.06], material: hardware}
        - {rod: [[-0.46, 0.12], [-0.435, 0.145], [-0.41, 0.12]], sides: 8, at: [0, 0, 0.04], material: hardware, repeat: [9, 0.05, 0]}
        - {rod: [[0.25, 0.22], [0.46, 0.22], [0.5, 0.18]], material: hardware}
      - - {rod: [[-0.5, 0.06], [0.4, 0.065]], at: [0, 0, 0.06], material: hardware}
        - {rod: [[0.4, 0.135], [0.45, 0.115], [0.5, 0.04]], material: hardware}
  BoltNutSet:
    size_m: [0.04, 0.11]
    shapes:
      - [*shank, *thread, *head, {rod: [[-0.36, 0.13], [-0.34, 0.155], [-0.22, 0.155], [-0.2, 0.13]], sides: 6, material: steel}]
      - - {rod: [[-0.5, 0.1], [0.35, 0.105]], at: [0, 0, 0.08], material: hardware}
        - {rod: [[0.33, 0.2], [0.48, 0.2], [0.5, 0.16]], sides: 6, material: hardware}
        - {rod: [[-0.3, 0.17], [-0.27, 0.21], [-0.08, 0.21], [-0.05, 0.17]], sides: 6, material: hardware}
        - {rod: [[-0.03, 0.25], [0.01, 0.25]], at: [0, 0, -0.04], material: hardware, chance: 0.5}
      - - {rod: [[-0.5, 0.05], [0.4, 0.05]], at: [0, 0, 0.05], material: hardware}
        - {rod: [[0.4, 0.1], [0.5, 0.1]], sides: 6, material: hardware}
        - {rod: [[-0.38, 0.11], [-0.27, 0.11]], sides: 6, material: hardware}
  BoltWasher:
    size_m: [0.03, 0.1]
    shapes:
      - [*shank, *thread, *head, {rod: [[0.32, 0.23], [0.355, 0.23]], at: [0, 0, -0.06], material: steel}]
      - - {rod: [[-0.5, 0.14], [0.2, 0.15]], at: [0, 0, 0.2], material: hardware}
        - {rod: [[0.12, 0.42], [0.2, 0.42]], material: hardware}
        - {rod: [[0.2, 0.27], [0.46, 0.27], [0.5, 0.2]], sides: 6, at: [0, 0, 0.13], material: hardware}
      - - {disc: [[0.5, 0], [0.5, 0.06]], sides: 18, material: hardware}
        - {rod: [[-0.1, 0.16], [0.75, 0.15]], at: [0, 0, 0.1], material: hardware}
        - {disc: [[0.3, 0.06], [0.3, 0.3], [0.25, 0.34]], sides: 6, at: [-0.1, 0, 0], material: hardware}
      - - {rod: [[-0.5, 0.15], [0.2, 0.16]], at: [0, 0, 0.22], material: hardware}
        - {rod: [[-0.5, 0.15], [-0.46, 0.19], [-0.42, 0.15]], sides: 8, at: [0, 0, 0.19], material: hardware, repeat: [7, 0.085, 0]}
        - {rod: [[0.14, 0.46], [0.22, 0.46], [0.26, 0.3], [0.42, 0.25], [0.5, 0.1]], material: hardware}
  ClampPart:
    size_m: [0.05, 0.12]
    shapes:
      - - {cord: {arc: [0.48, -10, 190]}, radius: [0.018, 0.07], material: steel}
        - {rod: [[-0.08, 0.06], [0.1, 0.06]], at: [0.48, -0.1, 0], material: steel}
      - - {plate: [[-0.5, -0.11, 0.11], [0.5, -0.11, 0.11]], thick: 0.035, material: alloy}
        - {plate: [[-0.5, 0.09, 0.12], [0.5, 0.09, 0.12]], thick: 0.09, material: alloy, mirror: true, chance: 0.7}
        - {disc: [[0.06, 0.037]], at: [-0.27, 0, 0], material: dark, repeat: [2, 0.54, 0]}
      - - {cord: {path: [[-0.5, 0], [-0.25, 0], [-0.2, 0.25], [0.2, 0.25], [0.25, 0], [0.5, 0]]}, radius: [0.02, 0.09], material: steel}
      - - {plate: [[-0.5, -0.17, 0.17], [0.5, -0.17, 0.17]], thick: 0.05, bevel: 0.6, material: alloy}
        - {plate: [[-0.36, -0.07, 0.07], [0.36, -0.07, 0.07]], thick: 0.08, bevel: 0.8, material: steel}
        - {disc: [[0.06, 0.085]], at: [-0.24, 0, 0], material: dark, repeat: [2, 0.48, 0]}
      - - {plate: [[-0.5, -0.22, 0.22], [0.5, -0.22, 0.22]], thick: 0.03, material: alloy}
        - {plate: [[-0.5, 0.19, 0.23], [0.5, 0.19, 0.23]], thick: 0.25, material: alloy, mirror: true}
        - {plate: [[-0.2, -0.04, 0.04], [0.2, -0.04, 0.04]], thick: 0.06, material: steel}
  Cutter:
    size_m: [0.13, 0.17]
    shapes:
      - - {plate: [[0.3, -0.05, 0.05], [0.42, -0.05, 0.05], [0.52, -0.05, -0.048]], thick: 0.03, material: alloy}
        - {plate: [[-0.5, -0.05, 0.05], [-0.45, -0.1, 0.09], [-0.1, -0.115, 0.09], [0.2, -0.08, 0.09], [0.33, -0.06, 0.065]], thick: 0.09, material: bright}
        - {plate: [[-0.46, -0.1, -0.05], [-0.1, -0.118, -0.05], [0.18, -0.085, -0.05]], thick: 0.095, material: dark}
        - {plate: [[-0.3, -0.015, 0.035], [0.32, -0.015, 0.035]], thick: 0.094, material: steel}
        - {plate: [[-0.1, -0.03, 0.05], [0.04, -0.03, 0.05]], thick: 0.12, material: dark}
      - - {plate: [[0.34, -0.04, 0.04], [0.5, -0.04, -0.035]], thick: 0.03, material: steel, chance: 0.6}
        - {plate: [[-0.5, -0.12, -0.02], [-0.4, -0.13, 0.05], [-0.1, -0.07, 0.11], [0.2, -0.08, 0.1], [0.4, -0.07, 0.03]], thick: 0.1, bevel: 0.45, material: bright}
        - {plate: [[-0.36, -0.13, 0.0], [-0.25, -0.11, 0.085], [0.05, -0.08, 0.11], [0.17, -0.085, 0.0]], thick: 0.11, bevel: 0.45, material: dark}
      - - {plate: [[0.33, -0.04, 0.05], [0.5, -0.04, -0.035]], thick: 0.03, material: steel}
        - {plate: [[-0.5, -0.07, 0.06], [-0.4, -0.1, 0.1], [0.1, -0.09, 0.09], [0.36, -0.06, 0.06]], thick: 0.1, bevel: 0.45, material: wrapper}
        - {disc: [[0.025, 0.105]], material: steel}
  FuelCap:
    size_m: [0.06, 0.1]
    shapes:
      - - {disc: [[0.5, 0], [0.5, 0.14], [0.44, 0.2]], sides: 20, material: steel}
        - {disc: [[0.4, 0.2], [0.38, 0.23]], sides: 20, material: bright}
        - {plate: [[-0.36, -0.05, 0.05], [-0.2, -0.09, 0.09], [0.2, -0.09, 0.09], [0.36, -0.05, 0.05]], thick: 0.12, at: [0, 0, 0.23], material: dark}
        - {cord: {wander: 0.7}, radius: [0.015, 0.015], at: [0.85, 0, 0], material: steel, chance: 0.3}
      - - {disc: [[0.5, 0], [0.5, 0.16], [0.45, 0.22]], sides: 20, material: grip}
        - {plate: [[-0.44, -0.09, 0.09], [0.44, -0.09, 0.09]], thick: 0.16, bevel: 0.4, at: [0, 0, 0.2], material: grip}
      - - {disc: [[0.5, 0], [0.5, 0.08], [0.4, 0.14]], sides: 20, material: alloy}
        - {disc: [[0.3, 0.14], [0.28, 0.17]], sides: 16, material: wrapper}
        - {plate: [[-0.05, -0.08, 0.08], [0.42, -0.11, 0.11]], thick: 0.05, at: [0, 0, 0.16], material: steel}
      - - {disc: [[0.5, 0], [0.5, 0.12], [0.42, 0.16]], sides: 20, material: tool}
        - {disc: [[0.41, 0.16], [0.39, 0.19]], sides: 20, material: rubber}
        - {disc: [[0.32, 0.19], [0.28, 0.27], [0.15, 0.33], [0.04, 0.35]], sides: 16, material: steel}
  Hammer:
    size_m: [0.27, 0.36]
    shapes:
      - - {rod: [[-0.5, 0.048], [-0.1, 0.04]], material: rubber}
        - {rod: [[-0.1, 0.038], [0.42, 0.03]], material: bright}
        - {cord: {path: [[0.44, 0], [0.44, 0.08], [0.41, 0.15], [0.36, 0.21]]}, radius: [0.04, 0.04], taper: 0.15, material: steel}
        - {rod: [[-0.17, 0.045], [-0.11, 0.045], [-0.09, 0.028], [-0.04, 0.05], [0.05, 0.05]], turn_deg: 90, at: [0.44, 0, 0], material: steel}
      - - {rod: [[-0.5, 0.04], [-0.47, 0.05], [-0.1, 0.042], [0.2, 0.028], [0.45, 0.035]], material: timber}
        - {rod: [[-0.16, 0.05], [-0.08, 0.05], [-0.06, 0.035], [0.06, 0.05], [0.1, 0.03], [0.16, 0.04], [0.18, 0.015]], turn_deg: 90, at: [0.44, 0, 0], material: tool}
      - - {rod: [[-0.5, 0.045], [-0.47, 0.055], [-0.05, 0.042]], material: dark}
        - {rod: [[-0.05, 0.04], [0.42, 0.032]], material: grip}
        - {plate: [[0.39, -0.12, 0.06], [0.49, -0.12, 0.06]], thick: 0.08, material: tool}
        - {cord: {path: [[0.44, 0.04], [0.44, 0.12], [0.4, 0.2], [0.33, 0.25]]}, radius: [0.05, 0.035], taper: 0.15, material: tool}
        - {rod: [[-0.2, 0.05], [-0.13, 0.05], [-0.11, 0.03]], turn_deg: 90, at: [0.44, 0, 0], material: tool}
      - - {rod: [[-0.5, 0.04], [0.35, 0.035]], material: timber}
        - {rod: [[-0.17, 0.07], [-0.15, 0.085], [0.15, 0.085], [0.17, 0.07]], turn_deg: 90, at: [0.41, 0, 0], material: rubber}
  Hose:
    size_m: [0.18, 0.45]
    shapes:
      - - {cord: {arc: [1.1, 65, 115]}, radius: [0.045, 0.045], at: [0, -1.05, 0], material: rubber}
        - {cord: {arc: [1.1, 62, 66]}, radius: [0.055, 0.055], at: [0, -1.05, 0], material: steel}
        - {cord: {arc: [1.1, 110, 112]}, radius: [0.053, 0.053], at: [0, -1.05, 0], material: steel, chance: 0.7}
      - - {cord: {wander: 1.1, bend: 0.04}, radius: [0.04, 0.04], material: rubber}
      - - {cord: {wander: 1.3, bend: 0.09}, radius: [0.028, 0.028], ends: 1.4, material: grip}
  Label:
    size_m: [0.05, 0.1]
    shapes:
      - - {plate: [[-0.5, -0.3, 0.3], [0.5, -0.3, 0.3]], thick: 0.006, material: paper}
        - {plate: [[-0.5, 0.2, 0.3], [0.5, 0.2, 0.3]], thick: 0.007, material: bright, chance: 0.5}
        - {plate: [[-0.4, -0.24, -0.02], [-0.378, -0.24, -0.02]], thick: 0.007, material: dark, repeat: [15, 0.055, 0], scatter: 0.012}
        - {plate: [[-0.4, 0.05, 0.075], [0.2, 0.05, 0.075]], thick: 0.007, material: dark, repeat: [2, 0, 0.07]}
      - - {plate: [[-0.5, -0.13, 0.13], [0.5, -0.13, 0.13]], thick: 0.01, material: wrapper}
        - {disc: [[0.1, 0], [0.1, 0.015]], hole: 0.08, at: [0.55, 0, 0], material: steel, chance: 0.5}
      - - {plate: [[-0.5, -0.28, 0.28], [0.5, -0.28, 0.28]], thick: 0.006, scatter: 0.04, material: sticker}
      - - {plate: [[-0.5, -0.1, 0.1], [0.38, -0.1, 0.1], [0.46, -0.05, 0.05]], thick: 0.012, material: streamer}
        - {disc: [[0.085, 0], [0.085, 0.015]], hole: 0.07, at: [0.5, 0, 0], material: steel, chance: 0.7}
      - - {cord: {wander: 1, bend: 0.05}, radius: [0.13, 0.03], material: streamer}
  LuggagePart:
    size_m: [0.06, 0.12]
    shapes:
      - - {disc: [[0.28, 0], [0.33, 0.05], [0.33, 0.17], [0.28, 0.22]], sides: 18, at: [-0.17, 0, 0], material: dark}
        - {disc: [[0.19, 0.225]], at: [-0.17, 0, 0], material: plastic}
        - {plate: [[-0.24, -0.07, 0.07], [0.15, -0.14, 0.18], [0.38, -0.2, 0.2]], thick: 0.05, at: [0, 0, 0.22], material: dark}
        - {plate: [[0.38, -0.27, 0.27], [0.48, -0.27, 0.27]], thick: 0.3, material: dark}
        - {disc: [[0.045, 0.28]], at: [-0.17, 0, 0], material: steel}
      - - {rod: [[-0.5, 0.035], [0.1, 0.035], [0.1, 0.028], [0.5, 0.028]], material: tool}
        - {rod: [[-0.5, 0.045], [-0.42, 0.045]], material: dark, chance: 0.6}
      - - {cord: {path: [[-0.5, 0], [-0.38, 0.02], [-0.3, 0.17], [0.3, 0.17], [0.38, 0.02], [0.5, 0]]}, radius: [0.05, 0.05], material: dark}
      - - {plate: [[-0.5, -0.08, 0.08], [-0.4, -0.14, 0.14], [0.15, -0.09, 0.09], [0.22, -0.05, 0.05]], thick: 0.04, material: tool}
        - {disc: [[0.15, 0], [0.15, 0.04]], hole: 0.09, at: [0.34, 0, 0], material: steel}
      - - {rod: [[-0.5, 0.045], [-0.49, 0.055], [0.5, 0.055]], material: dark}
      - - {plate: [[-0.5, -0.022, 0.022], [0.5, -0.022, 0.022]], thick: 0.03, material: tool}
  LuggageTag:
    size_m: [0.13, 0.2]
    shapes:
      - - {plate: [[-0.5, -0.15, 0.15], [0.08, -0.15, 0.15], [0.17, -0.07, 0.07]], thick: 0.015, material: plastic}
        - {plate: [[-0.45, -0.11, 0.11], [0.02, -0.11, 0.11]], thick: 0.017, material: paper}
        - {plate: [[-0.41, -0.07, -0.062], [-0.04, -0.07, -0.062]], thick: 0.018, material: dark, repeat: [3, 0, 0.06]}
        - {cord: {path: [[0.1, 0], [0.3, 0.05], [0.48, 0.05], [0.5, -0.02], [0.3, -0.03], [0.1, 0]]}, radius: [0.016, 0.012], material: dark}
      - - {plate: [[-0.5, -0.16, 0.16], [0.12, -0.16, 0.16], [0.2, -0.08, 0.08]], thick: 0.01, material: sticker}
        - {cord: {wander: 0.7, bend: 0.3}, radius: [0.008, 0.008], at: [0.32, 0, 0], material: plastic}
      - - {plate: [[-0.5, -0.17, 0.17], [0.18, -0.17, 0.17]], thick: 0.03, material: grip}
        - {plate: [[-0.45, -0.13, 0.13], [0.08, -0.13, 0.13]], thick: 0.032, material: paper, chance: 0.7}
        - {cord: {arc: [0.15, 0, 360]}, radius: [0.018, 0.015], at: [0.31, 0, 0], material: grip}
      - - {plate: [[-0.5, -0.24, 0.24], [0.08, -0.24, 0.24]], thick: 0.02, material: paper}
        - {cord: {path: [[0.05, 0], [0.25, 0.02], [0.5, 0.2], [0.46, 0.26], [0.22, 0.08], [0.05, 0.03]]}, radius: [0.02, 0.015], material: paper}
  MetalPart:
    size_m: [0.04, 0.13]
    shapes:
      - - {plate: [[-0.5, -0.18, 0.18], [0.15, -0.18, 0.18], [0.2, -0.18, 0.45], [0.5, -0.18, 0.45]], thick: 0.04, material: hardware, scatter: 0.05}
        - {disc: [[0.06, 0.042]], at: [-0.33, 0, 0], material: dark, repeat: [3, 0.32, 0.02]}
        - {plate: [[-0.5, -0.22, -0.18], [0.5, -0.22, -0.18]], thick: 0.22, material: hardware, chance: 0.7}
      - - {plate: [[-0.5, -0.17, 0.17], [0.5, -0.17, 0.17]], thick: 0.06, scatter: 0.04, material: hardware}
        - {disc: [[0.08, 0.062]], at: [-0.3, 0, 0], material: tool, repeat: [3, 0.3, 0]}
      - - {lump: [0.5, 0.3, 0.1], rough: 0.35, sides: 6, material: hardware}
      - - {rod: [[-0.5, 0.13], [-0.2, 0.13], [-0.2, 0.2], [0.1, 0.2], [0.1, 0.1], [0.5, 0.1]], sides: 8, material: hardware}
        - {rod: [[0, 0.12], [0.4, 0.12]], turn_deg: 90, at: [0, 0, 0.05], material: hardware, chance: 0.5}
      - - {plate: [[-0.4, -0.3, 0.3], [0.4, -0.3, 0.3]], thick: 0.05, material: hardware}
        - {disc: [[0.06, 0.052]], at: [-0.15, 0.14, 0], material: dark, mirror: true}
        - {plate: [[0.35, -0.3, 0.3], [0.41, -0.3, 0.3]], thick: 0.45, material: hardware}
  MetalSheet:
    size_m: [0.12, 0.35]
    shapes:
      - - {plate: [[-0.5, -0.38, 0.38], [0.5, -0.38, 0.38]], thick: 0.008, material: alloy, scatter: 0.04}
        - {disc: [[0.012, 0.009]], sides: 6, at: [-0.4, 0.28, 0], material: dark, repeat: [5, 0.2, 0], mirror: true}
        - {disc: [[0.025, 0.009]], sides: 8, at: [-0.1, 0, 0], material: dark, repeat: [2, 0.25, 0], scatter: 0.1, chance: 0.6}
      - - {plate: [[-0.5, -0.42, 0.42], [0.5, -0.42, 0.42]], thick: 0.008, material: alloy}
        - {disc: [[0.014, 0.009]], sides: 6, at: [-0.4, 0.12, 0], material: dark, repeat: [6, 0.16, 0.04], scatter: 0.04, mirror: true}
      - - {plate: [[-0.5, -0.3, 0.3], [0, -0.33, 0.3], [0.5, -0.2, 0.35]], thick: 0.008, scatter: 0.12, material: alloy}
  Nail:
    size_m: [0.04, 0.1]
    shapes:
      - - {rod: [[-0.5, 0.002], [-0.42, 0.025], [0.48, 0.025]], sides: 8, at: [0, 0, 0.02], material: hardware}
        - {rod: [[0.48, 0.07], [0.5, 0.065]], material: hardware}
      - - {rod: [[-0.5, 0.002], [-0.4, 0.035], [0.47, 0.035]], sides: 8, at: [0, 0, 0.06], material: hardware}
        - {rod: [[0.47, 0.13], [0.5, 0.12]], material: hardware}
      - - {cord: {path: [[0.48, 0], [0, 0], [-0.25, 0.04], [-0.48, 0.16]]}, radius: [0.022, 0.022], taper: 0.6, material: hardware}
        - {rod: [[0.48, 0.055], [0.5, 0.05]], material: hardware}
  Nut:
    size_m: [0.012, 0.035]
    shapes:
      - - {disc: [[0.5, 0], [0.5, 0.34], [0.44, 0.4]], hole: 0.26, sides: 6, material: hardware}
      - - {disc: [[0.5, 0], [0.5, 0.06], [0.4, 0.1]], hole: 0.2, sides: 16, material: hardware}
        - {disc: [[0.39, 0.1], [0.39, 0.4]], hole: 0.2, sides: 6, material: hardware}
      - - {disc: [[0.5, 0], [0.5, 0.35]], hole: 0.24, sides: 6, material: hardware}
        - {disc: [[0.41, 0.35], [0.36, 0.5]], hole: 0.24, sides: 14, material: hardware}
      - - {rod: [[-0.22, 0.42], [-0.17, 0.5], [0.17, 0.5], [0.22, 0.42]], sides: 6, material: hardware}
  PaintChip:
    size_m: [0.02, 0.08]
    shapes:
      - - {lump: [0.5, 0.36, 0.008], rough: 0.3, sides: 13, material: paint}
      - - {plate: [[-0.4, -0.4, 0.4], [0.4, -0.4, 0.4]], thick: 0.006, scatter: 0.1, material: paint}
      - - {plate: [[-0.5, -0.02, 0.02], [0, -0.33, 0.33], [0.5, -0.02, 0.02]], thick: 0.006, scatter: 0.02, material: paint}
      - - {lump: [0.5, 0.3, 0.006], rough: 0.2, sides: 5, material: paint}
  Pen:
    size_m: [0.13, 0.15]
    shapes:
      - - {rod: [[-0.5, 0.003], [-0.42, 0.03]], at: [0, 0, 0.005], material: steel}
        - {rod: [[-0.42, 0.03], [-0.38, 0.036], [0.2, 0.036]], material: plastic}
        - {rod: [[0.2, 0.04], [0.45, 0.04], [0.45, 0.02], [0.5, 0.02]], material: bright}
        - {plate: [[0.15, 0.046, 0.062], [0.4, 0.046, 0.062], [0.43, 0.03, 0.06]], thick: 0.05, material: steel}
      - - {rod: [[-0.5, 0.004], [-0.43, 0.028], [0.48, 0.03]], material: plastic}
        - {rod: [[0.2, 0.038], [0.47, 0.036], [0.5, 0.015]], material: grip}
      - - {rod: [[-0.5, 0.012], [-0.44, 0.045], [-0.15, 0.05]], material: dark}
        - {rod: [[-0.15, 0.052], [0.48, 0.05], [0.5, 0.035]], material: wrapper}
  PlasticPart:
    size_m: [0.04, 0.16]
    shapes:
      - - {plate: [[-0.5, -0.25, 0.25], [0.1, -0.25, 0.25], [0.25, -0.1, 0.25], [0.3, -0.16, 0.25], [0.5, 0.2, 0.25]], thick: 0.03, material: plastic, scatter: 0.05}
        - {plate: [[-0.5, 0.21, 0.25], [0.45, 0.21, 0.25]], thick: 0.13, material: plastic}
        - {plate: [[-0.42, -0.2, 0.2], [-0.39, -0.2, 0.2]], thick: 0.09, material: plastic, repeat: [3, 0.18, 0], chance: 0.7}
      - - {plate: [[-0.5, -0.02, 0.02], [0, -0.34, 0.34], [0.5, -0.02, 0.02]], thick: 0.05, scatter: 0.02, material: plastic}
      - - {plate: [[-0.45, -0.35, 0.35], [0.45, -0.35, 0.35]], thick: 0.05, material: plastic}
        - {plate: [[-0.45, 0.3, 0.35], [0.45, 0.3, 0.35]], thick: 0.1, material: plastic, mirror: true, chance: 0.5}
      - - {disc: [[0.5, 0], [0.5, 0.3], [0.45, 0.34]], sides: 16, material: plastic}
      - - {lump: [0.5, 0.28, 0.04], rough: 0.3, sides: 6, material: plastic}
  Pliers:
    size_m: [0.14, 0.22]
    shapes:
      - - {plate: [[0.02, -0.07, -0.03], [0.17, -0.04, 0.05], [0.28, 0.004, 0.06], [0.5, 0.012, 0.025]], thick: 0.05, material: steel, mirror: true}
        - {cord: {path: [[0.05, 0.045], [-0.1, 0.1], [-0.3, 0.135], [-0.5, 0.12]]}, radius: [0.03, 0.03], material: bright, mirror: true}
        - {disc: [[0.055, 0], [0.055, 0.06]], at: [0.19, 0, 0], material: steel}
      - - {plate: [[0.05, -0.06, 0], [0.2, -0.02, 0.075], [0.35, 0.004, 0.07], [0.5, 0.006, 0.035]], thick: 0.055, material: tool, mirror: true}
        - {cord: {path: [[0.08, 0.05], [-0.05, 0.11], [-0.25, 0.14], [-0.5, 0.1]]}, radius: [0.035, 0.033], material: grip, mirror: true}
        - {disc: [[0.035, 0], [0.035, 0.06]], at: [0.22, 0, 0], material: dark}
      - - {plate: [[0.1, -0.1, 0.1], [0.25, -0.12, 0.14], [0.4, -0.02, 0.2], [0.5, 0.1, 0.2]], thick: 0.06, material: tool}
        - {plate: [[0.25, -0.14, -0.04], [0.42, -0.1, -0.03], [0.5, 0, 0.03]], thick: 0.06, material: tool}
        - {cord: {path: [[0.12, 0.08], [-0.1, 0.13], [-0.5, 0.16]]}, radius: [0.05, 0.04], material: grip, mirror: true}
      - - {plate: [[0.1, -0.05, 0], [0.28, -0.01, 0.08], [0.4, 0.01, 0.06], [0.5, 0.03, 0.04]], thick: 0.05, material: tool, mirror: true}
        - {cord: {path: [[0.15, 0.03], [0, 0.12], [-0.25, 0.21], [-0.5, 0.22]]}, radius: [0.034, 0.03], material: grip, mirror: true}
  Rock:
    size_m: [0.02, 0.09]
    shapes:
      - - {lump: [0.5, 0.38, 0.26], rough: 0.14, sides: 9, material: stone}
      - - {lump: [0.5, 0.32, 0.2], rough: 0.3, sides: 7, material: stone}
      - - {lump: [0.5, 0.42, 0.3], rough: 0.07, sides: 13, material: stone}
  Screw:
    size_m: [0.025, 0.07]
    shapes:
      - - {rod: [[-0.5, 0.002], [-0.35, 0.045], [0.36, 0.05]], sides: 8, at: [0, 0, 0.05], material: hardware}
        - {rod: [[-0.4, 0.04], [-0.38, 0.082], [-0.36, 0.04]], sides: 8, at: [0, 0, 0.018], material: hardware, repeat: [8, 0.085, 0]}
        - {rod: [[0.36, 0.05], [0.48, 0.15], [0.5, 0.15]], material: hardware}
      - - {rod: [[-0.5, 0.07], [0.32, 0.075]], sides: 8, at: [0, 0, 0.1], material: hardware}
        - {rod: [[-0.5, 0.07], [-0.475, 0.1], [-0.45, 0.07]], sides: 8, at: [0, 0, 0.075], material: hardware, repeat: [13, 0.06, 0]}
        - {rod: [[0.32, 0.19], [0.42, 0.18], [0.5, 0.08]], material: hardware}
  Screwdriver:
    size_m: [0.14, 0.26]
    shapes:
      - - {rod: [[-0.05, 0.014], [0.44, 0.014]], sides: 8, at: [0, 0, 0.04], material: steel}
        - {plate: [[0.42, -0.014, 0.014], [0.45, -0.022, 0.022], [0.5, -0.014, 0.014]], thick: 0.008, at: [0, 0, 0.05], material: dark}
        - {rod: [[-0.5, 0.035], [-0.46, 0.062], [-0.18, 0.06], [-0.13, 0.038], [-0.08, 0.05], [-0.05, 0.03]], material: bright}
        - {plate: [[-0.44, 0.018, 0.04], [-0.2, 0.018, 0.04]], thick: 0.004, at: [0, 0, 0.112], material: dark, mirror: true, chance: 0.7}
      - - {rod: [[-0.1, 0.02], [0.46, 0.02], [0.5, 0.005]], sides: 8, at: [0, 0, 0.06], material: tool}
        - {rod: [[-0.5, 0.05], [-0.45, 0.085], [-0.12, 0.085], [-0.06, 0.055], [0, 0.07], [0.04, 0.03]], material: grip}
        - {plate: [[-0.44, 0.02, 0.05], [-0.14, 0.02, 0.05]], thick: 0.004, at: [0, 0, 0.16], material: plastic, mirror: true}
      - - {rod: [[-0.1, 0.011], [0.47, 0.011], [0.5, 0.004]], sides: 8, at: [0, 0, 0.035], material: steel}
        - {rod: [[-0.5, 0.03], [-0.47, 0.048], [-0.3, 0.05]], material: dark}
        - {rod: [[-0.3, 0.05], [-0.15, 0.04], [-0.1, 0.045], [-0.08, 0.02]], material: bright}
  SodaCan:
    size_m: [0.115, 0.135]
    shapes:
      - - {rod: [[-0.5, 0.21], [-0.45, 0.27]], sides: 18, material: alloy}
        - {rod: [[-0.45, 0.27], [-0.15, 0.27]], sides: 18, material: bright}
        - {rod: [[-0.15, 0.27], [0.02, 0.27]], sides: 18, material: paper}
        - {rod: [[0.02, 0.27], [0.38, 0.27]], sides: 18, material: bright}
        - {rod: [[0.38, 0.27], [0.47, 0.215], [0.5, 0.225]], sides: 18, material: alloy}
      - - {rod: [[-0.5, 0.21], [-0.45, 0.27]], sides: 16, material: alloy}
        - {rod: [[-0.45, 0.27], [0.38, 0.27], [0.46, 0.22]], sides: 16, material: can}
        - {rod: [[0.46, 0.22], [0.5, 0.225]], sides: 16, at: [0, 0, 0.045], material: alloy}
      - - {lump: [0.5, 0.34, 0.08], rough: 0.2, sides: 8, material: can}
        - {disc: [[0.22, 0.1], [0.22, 0.2], [0.19, 0.17]], sides: 14, at: [0.28, 0, 0], material: alloy}
        - {disc: [[0.06, 0.175]], at: [0.33, 0, 0], material: dark}
      - - {lump: [0.5, 0.33, 0.12], rough: 0.25, sides: 11, material: crushed}
        - {disc: [[0.22, 0.1], [0.22, 0.22], [0.19, 0.2]], sides: 14, at: [-0.24, 0, 0], material: steel, repeat: [2, 0.48, 0.05], scatter: 0.03}
      - - {rod: [[-0.5, 0.22], [-0.42, 0.27], [-0.15, 0.24], [0, 0.17], [0.2, 0.26], [0.42, 0.25]], sides: 9, material: crushed}
        - {rod: [[0.42, 0.24], [0.5, 0.22]], sides: 14, material: alloy}
  Tape:
    size_m: [0.06, 0.12]
    shapes:
      - - {plate: [[0, 0.44, 0.46], [0.35, 0.42, 0.56], [0.75, 0.38, 0.62]], thick: 0.01, material: tape, chance: 0.6}
        - {disc: [[0.34, 0], [0.34, 0.3]], hole: 0.31, sides: 20, material: timber}
        - {disc: [[0.47, 0], [0.47, 0.3]], hole: 0.34, sides: 20, inner_wall: false, material: tape}
      - - {disc: [[0.37, 0], [0.37, 0.25]], hole: 0.33, sides: 20, material: paper}
        - {disc: [[0.5, 0], [0.5, 0.25]], hole: 0.37, sides: 20, inner_wall: false, material: tape}
      - - {plate: [[-0.5, -0.14, 0.14], [-0.1, -0.15, 0.12], [0.2, -0.1, 0.16], [0.5, -0.14, 0.14]], thick: 0.012, scatter: 0.05, material: tape}
  Washer:
    size_m: [0.015, 0.04]
    shapes:
      - - {disc: [[0.5, 0], [0.5, 0.06]], hole: 0.22, sides: 20, material: hardware}
      - - {disc: [[0.5, 0], [0.5, 0.05]], hole: 0.14, sides: 20, material: hardware}
      - - {disc: [[0.5, 0], [0.5, 0.08], [0.46, 0.11]], hole: 0.3, sides: 20, material: hardware}
  Wire:
    size_m: [0.1, 0.35]
    shapes:
      - - {cord: {wander: 1.5}, radius: [0.009, 0.009], material: rubber}
        - {cord: {wander: 1.2}, radius: [0.007, 0.007], material: bright, chance: 0.3}
      - - {cord: {wander: 1.3, bend: 0.08}, radius: [0.006, 0.006], material: grip}
      - - {cord: {wander: 1.6, bend: 0.13}, radius: [0.012, 0.012], ends: 2.4, material: dark}
      - - {cord: {wander: 1.3, bend: 0.12}, radius: [0.007, 0.007], material: hardware}
      - - {cord: {arc: [0.75, 45, 130]}, radius: [0.022, 0.022], at: [0, -0.62, 0], material: rubber}
        - {rod: [[0, 0.012], [0.14, 0.012]], turn_deg: -45, at: [0.5, -0.1, 0], material: bright, repeat: [3, 0.018, 0.018]}
      - - {cord: {path: [[-0.42, 0], [-0.2, 0], [0, 0.08], [0.25, -0.02], [0.38, -0.2]]}, radius: [0.022, 0.022], material: dark}
        - {cord: {path: [[0, 0.06], [0.15, 0.24], [0.35, 0.2], [0.45, 0.08]]}, radius: [0.02, 0.02], ends: 2.2, material: dark, chance: 0.6}
        - {plate: [[-0.52, -0.05, 0.05], [-0.38, -0.05, 0.05]], thick: 0.06, material: plastic}
      - - {cord: {wander: 1.2, bend: 0.06}, radius: [0.02, 0.02], ends: 2, material: rubber}
  Wood:
    size_m: [0.06, 0.25]
    shapes:
      - - {plate: [[-0.5, -0.09, 0.1], [0.3, -0.1, 0.09], [0.38, -0.02, 0.09], [0.5, 0.04, 0.06]], thick: 0.07, material: timber, scatter: 0.015}
        - {plate: [[-0.46, -0.06, -0.058], [-0.1, -0.055, -0.045], [0.28, -0.06, -0.058]], thick: 0.071, material: grain, repeat: [4, 0, 0.04], scatter: 0.012}
      - - {cord: {wander: 1.05, bend: 0.04}, radius: [0.03, 0.03], taper: 0.6, material: bark}
        - {rod: [[0, 0.016], [0.18, 0.01]], sides: 6, turn_deg: 40, material: bark, chance: 0.6}
      - - {lump: [0.5, 0.11, 0.035], rough: 0.3, sides: 8, material: timber}
  Wrench:
    size_m: [0.12, 0.25]
    shapes:
      - - {plate: [[-0.38, -0.03, 0.03], [0.32, -0.04, 0.04], [0.36, -0.085, 0.085], [0.4, -0.1, 0.1]], thick: 0.025, material: steel}
        - {plate: [[0.4, 0.035, 0.1], [0.46, 0.045, 0.09], [0.52, 0.048, 0.06]], thick: 0.025, material: steel, mirror: true}
        - {disc: [[0.075, 0], [0.075, 0.04]], hole: 0.045, at: [-0.44, 0, 0], material: steel}
      - - {plate: [[-0.38, -0.035, 0.035], [0.38, -0.04, 0.04]], thick: 0.03, bevel: 0.5, material: tool}
        - {cord: {arc: [0.07, 50, 310]}, radius: [0.028, 0.018], at: [0.43, 0, 0], material: tool}
        - {cord: {arc: [0.06, -130, 130]}, radius: [0.025, 0.018], at: [-0.43, 0, 0], material: tool}
      - - {plate: [[-0.4, -0.028, 0.028], [0.38, -0.034, 0.034]], thick: 0.03, bevel: 0.5, material: tool}
        - {cord: {arc: [0.065, 65, 325]}, radius: [0.026, 0.018], at: [0.43, 0, 0], material: tool}
        - {disc: [[0.065, 0], [0.065, 0.04]], hole: 0.04, at: [-0.44, 0, 0], material: tool}
      - - {cord: {path: [[-0.5, 0], [0.3, 0], [0.48, 0], [0.5, 0.05], [0.5, 0.35]]}, radius: [0.026, 0.026], material: tool}
      - - {plate: [[-0.32, -0.065, 0.065], [0.32, -0.07, 0.07]], thick: 0.025, material: steel}
        - {cord: {arc: [0.11, 55, 315]}, radius: [0.045, 0.015], at: [0.38, 0, 0], material: steel}
        - {cord: {arc: [0.1, -125, 135]}, radius: [0.04, 0.015], at: [-0.38, 0, 0], material: steel}
