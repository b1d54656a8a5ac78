# A tiny study of each task, which `make lowest` runs. Its numbers mean nothing.
experiments:
  - &tiny
    name: refine
    task: refine
    datasets: [{ name: csbm, nodes: 400, classes: 3, features: 8 }]
    splits: 2 # so that there is something to test
    seeds: 1
    backbones: [{ name: gcn, hidden: 8, epochs: 5 }]
    corruption: { kind: gaussian, severities: [0, 1], draws: 1 }
    methods: [none, pts]
    trials: 5

  - <<: *tiny
    name: calibrate
    task: calibrate
    splits: 1
    backbones: [boosted]
    methods: [none, pts+temperature]
    sampler: optuna

  - <<: *tiny
    name: conformal
    task: conformal
    splits: 1
    corruption: null
    methods: [tps, graphlcp]
    repeats: 2

  - name: inductive
    task: inductive
    datasets: [{ name: csbm, nodes: 400, classes: 3, features: 8 }]
    splits: 1
    seeds: 1
    backbones: [{ name: gcn, hidden: 8, epochs: 5 }]
    methods: [nodeex]
    orders: 2
    checkpoints: 2

  - <<: *tiny
    name: ood
    task: ood
    splits: 1
    corruption: ood_feature
    methods: [energy, gnnsafe]

  - <<: *tiny
    name: shift
    task: shift
    datasets: [{ name: cbas, shift: concept, split: shifted }]
    splits: 1
    corruption: null
    methods: [none]
