# Frozen: every later release must read this file as it stands. It uses every key.
version: 1
channels:
  S*: {label: Signal region, axis: $m$, edges: [0, 1, 3], bins: [low, high], log: true}
groups:
  Background: [top, fakes]
samples:
  Background: {label: All backgrounds, colour: "#3f90da"}
parameters:
  jes: Jet energy scale
