# A search for a heavy parent that decays to an invisible daughter, in four bins of missing
# momentum. patchset.json adds the signal for each pair of masses. The numbers are made up.
version: "1.0.0"

channels:
  - name: SR
    samples:
      - name: background
        data: [120, 55, 26, 14]
        modifiers:
          - {name: mu_background, type: normfactor, data: null}
          - {name: extrapolation, type: shapesys, data: [8, 5, 3, 2.5]}
  - name: CR
    samples:
      - name: background
        data: [900]
        modifiers:
          - {name: mu_background, type: normfactor, data: null}

observations:
  - {name: SR, data: [117, 61, 28, 17]}
  - {name: CR, data: [921]}

measurements:
  - name: search
    config: {poi: mu, parameters: []}
