# Every command, on a small workspace. Frozen, with the files beside it.
version: 1
output: results
workspaces: workspace.json
options: {seed: 7}
tasks:
  - command: check
  - command: inspect
  - {command: fit, formats: [csv]}
  - command: limit
  - {command: limit, name: bayes-limit, options: {bayes: true, precision: 0.05}}
  - {command: test, options: {toys: 100, toy-folder: toys}}
  - command: significance
  - {command: scan, options: {points: 5, range: [0, 2]}}
  - {command: scan, name: map, options: {param: [mu, rate], points: 5}}
  - {command: interval, options: {method: profile}}
  - {command: interval, name: bayes-interval, options: {method: bayes, precision: 0.05}}
  - {command: posterior, options: {sensitivity: false, precision: 0.05}}
  - {command: compare, options: {precision: 0.05}}
  - {command: coverage, options: {method: wald, toys: 50, range: [1, 2]}}
  - command: project
  - command: pulls
  - command: impacts
  - command: yields
  - command: gof
  - {command: report, options: {fix: {rate: 0.5}}}
  - {command: grid, options: {patches: signal_*.json, pattern: "signal_{mass}"}}
  - {command: workspace diff, arguments: [workspace.json]}
  - {command: count poisson, arguments: [3], options: {method: garwood}}
  - {command: count gaussian, arguments: [-0.5]}
  - {command: count efficiency, arguments: [3, 10]}
  - {command: count onoff, arguments: [12, 20], options: {tau: 4}}
  - {command: count sensitivity, options: {signal: 5, background: 10}}
  - {command: count global, options: {z: 3, upcrossings: 4}}
  - {command: count convert, options: {z: 5}}
  - {command: count ttest, arguments: [1.2, 0.5, 10]}
  - {command: hepdata, arguments: [results/*.limit.json, results/*.grid.json]}
