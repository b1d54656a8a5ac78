# Every refiner that is no ablation, after a model that is blind to the graph. A new refiner can be
# ranked among the reference's results of it: see docs/plugins.md.

results_dir: results

experiments:
  # Logistic regression comes out the same on any machine, so others' results can be paired with ours.
  - name: refiners
    task: refine
    datasets: [cora, citeseer, chameleon_filtered]
    split: random
    splits: 10
    seeds: 1
    backbones: [logistic]
    trials: 100
    methods:
      - none
      - appnp
      - ppr_prob
      - pts
      - lame
      - graph_tv
      - correct_smooth
      - correct_smooth_pts
      - correct_smooth_all
      - compatible_propagation
      - stack

  - name: refiners_values
    task: refine
    datasets: [anaheim, chicago, county_education]
    split: random
    splits: 10
    seeds: 1
    backbones: [boosted]
    trials: 100
    methods: [none, residual_propagation]
