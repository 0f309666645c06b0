# The usual results of the bundled workspaces. `make results` runs this batch, and `make regress`
# compares it with examples.baseline.json. Paths start from this folder.
version: 1
output: ../results/examples

tasks:
  - command: fit
    workspaces: [../workspaces/counting.yaml, ../workspaces/search.json, ../workspaces/measurement.yaml]
    formats: [tex]

  # The two searches see no excess, so they set limits.
  - command: limit
    workspaces: &searches [../workspaces/counting.yaml, ../workspaces/search.json]
    formats: [csv, pdf]
  - command: test
    workspaces: *searches
    options: {mu: 1}
  - command: limit
    name: blind-limit
    workspaces: ../workspaces/search.json
    options: {asimov: true, cl: 0.9}

  # The measurement has a peak.
  - command: significance
    workspaces: &measurement ../workspaces/measurement.yaml
  - command: scan
    workspaces: *measurement
    options: {xlabel: 'Signal strength $\mu$'}
    formats: [pdf]
  - command: impacts
    workspaces: *measurement
    formats: [pdf, tex]
  - command: gof
    workspaces: *measurement

  - command: count poisson
    name: feldman-cousins
    arguments: [6]
    options: {background: 3, cl: 0.9, method: feldman-cousins}

ignore: ["*staterror_*"]
