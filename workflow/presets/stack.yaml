# `stack` against rivals that read the same labels, on ten graphs.
# "few" is 20 training labels a class (100 with two classes) and 500 validation labels. "many" is
# 60/20/20. Graphs with two classes are scored, and their rivals tuned, by ROC AUC.

results_dir: results

experiments:
  - &few
    name: stack_few
    task: refine
    datasets:
      - cora
      - citeseer
      - cora_tape
      - pubmed
      - photo
      - { name: chameleon_filtered, split: { name: label_budget, val: 390, test: null } }
      - squirrel_filtered
    split: { name: label_budget, test: null }
    splits: 10
    seeds: 1
    backbones: [logistic]
    objective: accuracy
    trials: 100
    methods:
      - none
      - pts
      - compatible_propagation
      - correct_smooth_all
      - { name: stack, label: stack_train_only, use_features: false, spread_val: false }
      - { name: stack, label: stack_no_features, use_features: false }
      - stack
  - &many
    <<: *few
    name: stack_many
    datasets: [cora, citeseer, cora_tape, pubmed, photo, chameleon_filtered, squirrel_filtered]
    split: random
  - &few_twitch
    <<: *few
    name: stack_few_twitch
    datasets: [twitch_de]
    split: { name: label_budget, per_class: 100, test: null }
    objective: roc_auc
  - &many_twitch { <<: *few_twitch, name: stack_many_twitch, split: random }
  - &few_boosted
    <<: *few_twitch
    name: stack_few_boosted
    datasets: [minesweeper, tolokers]
    backbones: [boosted]
  - &many_boosted { <<: *few_boosted, name: stack_many_boosted, split: random }

  # The same rivals after a temperature, for their NLL.
  - <<:
      - &tempered
        task: calibrate
        methods:
          [pts+temperature, compatible_propagation+temperature, correct_smooth_all+temperature]
      - *few
    name: stack_few_nll
  - { <<: [*tempered, *many], name: stack_many_nll }
  - { <<: [*tempered, *few_twitch], name: stack_few_twitch_nll }
  - { <<: [*tempered, *many_twitch], name: stack_many_twitch_nll }
  - { <<: [*tempered, *few_boosted], name: stack_few_boosted_nll }
  - { <<: [*tempered, *many_boosted], name: stack_many_boosted_nll }

  # The splits on which GNNs are published.
  - { <<: *few_boosted, name: stack_official, split: public, methods: [none, stack] }

  # After networks, of which the GCN has used the graph already.
  - <<:
      - &networks
        sampler: sweep
        backbones:
          - { name: mlp, hidden: 64, layers: 2, epochs: 200, patience: 50 }
          - { name: gcn, hidden: 64, epochs: 200, patience: 50 }
        methods: [none, correct_smooth_all, stack]
      - *few
    name: stack_few_networks
  - { <<: [*networks, *many], name: stack_many_networks }
  - &networks_by_auc
    <<: [*networks, *few_twitch]
    name: stack_few_networks_auc
    datasets: [minesweeper, tolokers, twitch_de]
  - { <<: *networks_by_auc, name: stack_many_networks_auc, split: random }
