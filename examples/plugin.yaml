# From the checkout: snakemake --cores 2 --configfile examples/plugin.yaml
results_dir: results
plugins: [examples/plugin.py]

experiments:
  - name: plugin_example
    task: refine
    datasets: [csbm]
    splits: 3
    seeds: 1
    backbones: [mlp, { name: sgc, hops: 1 }]
    methods: [none, pts, neighbor_vote]
    trials: 50
