# A counting experiment: 14 events where 11.5 are expected from background and 8 from the signal.
# The numbers are made up.
version: "1.0.0"

channels:
  - name: SR
    samples:
      - name: signal
        data: [8.0]
        modifiers:
          - {name: mu, type: normfactor, data: null}
          # The selection efficiency is known to 10%.
          - {name: efficiency, type: normsys, data: {hi: 1.1, lo: 0.9}}
      - name: background
        data: [11.5]
        modifiers:
          # A sideband gives the background as 11.5 +- 2.3.
          - {name: sideband, type: shapesys, data: [2.3]}

observations:
  - {name: SR, data: [14]}

measurements:
  - name: counting
    config: {poi: mu, parameters: []}
