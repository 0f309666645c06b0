# The bundled signal grids: exclusion contours in a mass plane, and a limit against mass.
version: 1
output: ../results/grids

tasks:
  - command: grid
    name: plane
    arguments: [../workspaces/plane/background.yaml]
    options: {patchset: ../workspaces/plane/patchset.json}
    formats: [csv, pdf]

  - command: grid
    name: bump
    arguments: [../workspaces/bump/background.yaml]
    options:
      patchset: ../workspaces/bump/patchset.json
      cross-sections: ../workspaces/bump/cross_sections.csv
    formats: [csv, pdf]

# The medians and the observed values are enough to notice a change.
ignore: ["points/*expected/[0134]", "points/*/coordinates/*"]
