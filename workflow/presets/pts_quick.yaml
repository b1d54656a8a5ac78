# A first look at real graphs: does refinement help an MLP, on clean and on very noisy features?

results_dir: results

experiments:
  - name: pts_quick
    task: refine
    datasets: [cora, citeseer, pubmed, photo]
    split: random
    splits: 3
    seeds: 1
    backbones: [mlp]
    corruption: { kind: gaussian, severities: [0, 2], draws: 1 }
    methods: [none, appnp, ppr_prob, pts]
