# The Cora-TAPE row of Propagate, Then Sharpen, with the paper's splits, seeds and draws, on the
# authors' file. The scorecard puts the published figures beside these results. For features of
# your own making, write `datasets: [{ name: cora_tape_rebuilt, file: cora_tape.npz }]`.

results_dir: results

experiments:
  - name: pts_cora_tape
    task: refine
    datasets: [cora_tape]
    split: random
    splits: 10
    seeds: 3
    backbones: [mlp]
    corruption: { kind: gaussian, severities: [0, 2], draws: 3 }
    methods: [none, appnp, ppr_prob, pts]
