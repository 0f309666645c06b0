version: 1
baseline: baseline.json
workspaces: workspace.json
tasks:
  - command: fit
  - command: limit
  - {command: grid, options: {patches: signal_*.json, pattern: "signal_{mass}"}}
tolerances:
  "*/observed": {rel: 0.01}
ignore: ["parameters/rate/*"]
