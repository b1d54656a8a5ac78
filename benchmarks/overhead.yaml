# For overhead.py: many jobs with next to no work, which shows what a job costs in itself.
experiments:
  - name: overhead
    task: refine
    datasets: [{ name: csbm, nodes: 150, classes: 3, features: 8 }]
    splits: 30
    seeds: 1
    backbones: [{ name: mlp, hidden: 16, epochs: 5 }]
    methods: [none, appnp, ppr_prob, pts]
    trials: 5
