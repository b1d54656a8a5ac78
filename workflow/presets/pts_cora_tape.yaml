# The Cora-TAPE row of Propagate, Then Sharpen, with the paper's splits, seeds and draws. The file
# is a rebuild, not the authors' own: each title and abstract through a frozen roberta-base.
# Point `file` at your copy. The scorecard puts the published figures beside these results.

results_dir: results

experiments:
  - name: pts_cora_tape
    task: refine
    datasets: [{ name: cora_tape_rebuilt, file: cora_tape.npz }]
    split: random
    splits: 10
    seeds: 3
    backbones: [mlp]
    corruption: { kind: gaussian, severities: [0, 2], draws: 3 }
    methods: [none, appnp, ppr_prob, pts]
