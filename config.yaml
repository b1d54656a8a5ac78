# The default study. It needs no network, and about a minute on two cores. The digits' graph is built
# from their clean pixels, so refinement undoes noise there far better than on a real graph.
# docs/config.md lists every key, and workflow/presets/ holds larger studies:
#   nodehone run --preset NAME

results_dir: results
data_mirror: null # a folder or URL that stands in for the data sets' own hosts

experiments:
  - name: noise
    task: refine
    datasets: [digits, csbm] # or your own: {name: mine, file: graph.npz}
    split: random # 60% training, 20% validation, 20% test
    splits: 3
    seeds: 1 # backbone seeds a split
    backbones: [mlp, gcn]
    corruption: { kind: gaussian, severities: [0, 0.5, 1, 1.5, 2], draws: 2 }
    methods: [none, appnp, ppr_prob, pts]
    trials: 250 # for each method, severity and draw
