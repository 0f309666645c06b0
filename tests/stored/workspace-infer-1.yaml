# Frozen: every later release must read this file as it stands. It uses every extension.
version: infer-1
channels:
  - name: SR
    edges: [0, 50, 200]
    axis_label: mass [GeV]
    samples:
      - name: signal
        data: [2, 4]
        modifiers:
          - {name: mu, type: normfactor, data: null}
          - {name: theory, type: normsys, data: {hi: 1.25, lo: 0.8, interpolation: lnN}}
      - name: top
        data: [30, 10]
        morphing: {logarithmic: true, floor: 0.001, normalized: true}
        modifiers:
          - {name: jes, type: histosys, data: {hi_data: [30, 20], lo_data: [30, 5], sharpness: 2}}
          - {name: mc, type: binerror, data: [3, 1]}
      - name: fakes
        data: [8, 4]
        modifiers:
          - {name: sideband, type: normpower, data: -1}
          - {name: fake_rate, type: shapesys, data: [2, 2]}
observations:
  - {name: SR, data: [41, 17]}
measurements:
  - name: search
    config:
      poi: mu
      parameters:
        - {name: mu, bounds: [[-1.0e+30, 1.0e+30]]}
        - {name: sideband, constraint: poisson, auxdata: [20], factors: [20]}
        - {name: fake_rate, constraint: gaussian, fixed_bins: [1]}
        - {name: theory, constraint: none}
groups:
  experiment: [jes, mc]
