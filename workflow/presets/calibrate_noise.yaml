# What refinement does to confidence, on clean and on noisy features, and how much temperature
# scaling repairs.

results_dir: results

experiments:
  - name: calibrate_noise
    task: calibrate
    datasets: [cora, citeseer]
    split: random
    splits: 10
    seeds: 1
    backbones: [{ name: mlp, recipe: pts }, { name: gcn, recipe: pts }]
    corruption: { kind: gaussian, severities: [0, 1, 2], draws: 1 }
    # `pts` and `appnp` are each tuned once; their chains reuse the parameters.
    methods: [none, temperature, appnp, appnp+temperature, pts, pts+temperature]
