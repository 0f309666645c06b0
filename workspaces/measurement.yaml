# The strength of a resonance, from a mass peak over a continuum in two decay channels.
# The sidebands fix the continuum's normalisation, mu_zz. The numbers are made up.
version: "1.0.0"

channels:
  - name: ee
    samples:
      - name: signal
        data: [0.2, 1.4, 6.1, 9.8, 4.6, 0.7, 0.1, 0.05]
        modifiers:
          - &mu {name: mu, type: normfactor, data: null}
          - &lumi {name: lumi, type: lumi, data: null}
          - &theory {name: signal_theory, type: normsys, data: {hi: 1.06, lo: 0.93}}
          - &electrons {name: electron_efficiency, type: normsys, data: {hi: 1.05, lo: 0.95}}
          - name: electron_scale
            type: histosys
            data:
              hi_data: [0.15, 1.1, 5.3, 9.8, 5.4, 1.0, 0.15, 0.05]
              lo_data: [0.3, 1.8, 6.9, 9.5, 3.8, 0.5, 0.1, 0.05]
      - name: ZZ
        data: [9.1, 9.8, 10.4, 10.9, 11.3, 11.6, 11.8, 11.9]
        modifiers:
          - &mu_zz {name: mu_zz, type: normfactor, data: null}
          - *electrons
          - name: staterror_ee
            type: staterror
            data: [0.3, 0.3, 0.3, 0.3, 0.35, 0.35, 0.35, 0.35]
      - name: Z+jets
        data: [3.2, 2.9, 2.6, 2.3, 2.1, 1.9, 1.7, 1.5]
        modifiers:
          - {name: fake_electrons, type: normsys, data: {hi: 1.3, lo: 0.7}}

  - name: mumu
    samples:
      - name: signal
        data: [0.1, 1.0, 7.4, 15.2, 6.3, 0.6, 0.1, 0.05]
        modifiers:
          - *mu
          - *lumi
          - *theory
          - &muons {name: muon_efficiency, type: normsys, data: {hi: 1.03, lo: 0.97}}
          - name: muon_scale
            type: histosys
            data:
              hi_data: [0.1, 0.9, 6.9, 15.2, 6.8, 0.7, 0.1, 0.05]
              lo_data: [0.1, 1.15, 7.9, 15.1, 5.85, 0.5, 0.1, 0.05]
      - name: ZZ
        data: [12.6, 13.5, 14.3, 15.0, 15.6, 16.0, 16.3, 16.4]
        modifiers:
          - *mu_zz
          - *muons
          - name: staterror_mumu
            type: staterror
            data: [0.35, 0.35, 0.4, 0.4, 0.4, 0.4, 0.4, 0.4]
      - name: Z+jets
        data: [1.8, 1.7, 1.5, 1.4, 1.3, 1.2, 1.1, 1.0]
        modifiers:
          - {name: fake_muons, type: normsys, data: {hi: 1.25, lo: 0.75}}

observations:
  - {name: ee, data: [11, 16, 18, 27, 20, 12, 16, 13]}
  - {name: mumu, data: [17, 14, 27, 34, 23, 20, 15, 19]}

measurements:
  - name: signal_strength
    config:
      poi: mu
      parameters:
        - {name: lumi, auxdata: [1.0], sigmas: [0.017], bounds: [[0.9, 1.1]], inits: [1.0]}
