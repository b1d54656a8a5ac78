# `stack` against rivals that read the same labels, on ten graphs; docs/stack.md has the results.
# "few" is 20 training labels a class (100 with two classes) and 500 validation labels. "many" is
# 60/20/20. Graphs with two classes are scored, and their rivals tuned, by ROC AUC.

results_dir: results

experiments:
  - &few
    name: stack_few
    task: calibrate
    datasets: &few_by_accuracy
      - cora
      - citeseer
      - cora_tape
      - pubmed
      - photo
      - { name: chameleon_filtered, split: { name: label_budget, val: 390, test: null } }
      - squirrel_filtered
    split: &few_labels { name: label_budget, test: null }
    splits: 5
    seeds: 1
    backbones: [logistic]
    objective: accuracy
    trials: 100
    methods:
      - temperature
      - pts+temperature
      - compatible_propagation+temperature
      - correct_smooth_all+temperature
      - { name: stack, label: stack_train_only, use_features: false, spread_val: false }
      - { name: stack, label: stack_no_features, use_features: false }
      - stack
  - &many
    <<: *few
    name: stack_many
    datasets: &many_by_accuracy
      [cora, citeseer, cora_tape, pubmed, photo, chameleon_filtered, squirrel_filtered]
    split: random
  - &few_by_auc
    <<: *few
    name: stack_few_twitch
    datasets: [twitch_de]
    split: &few_of_two { name: label_budget, per_class: 100, test: null }
    objective: roc_auc
  - { <<: *few_by_auc, name: stack_many_twitch, split: random }
  - &boosted
    <<: *few_by_auc
    name: stack_few_boosted
    datasets: [minesweeper, tolokers]
    backbones: [boosted]
  - { <<: *boosted, name: stack_many_boosted, split: random }

  # The splits on which GNNs are published.
  - name: stack_official
    task: refine
    datasets: [minesweeper, tolokers]
    split: public
    seeds: 1
    backbones: [boosted]
    objective: roc_auc
    methods: [none, stack]

  # After networks, of which the GCN has used the graph already.
  - &networks
    name: stack_few_networks
    task: refine
    datasets: *few_by_accuracy
    split: *few_labels
    splits: 3
    seeds: 1
    backbones:
      - { name: mlp, hidden: 64, layers: 2, epochs: 200, patience: 50 }
      - { name: gcn, hidden: 64, epochs: 200, patience: 50 }
    objective: accuracy
    trials: 100
    methods: [none, correct_smooth_all, stack]
  - { <<: *networks, name: stack_many_networks, datasets: *many_by_accuracy, split: random }
  - &networks_by_auc
    <<: *networks
    name: stack_few_networks_auc
    datasets: [minesweeper, tolokers, twitch_de]
    split: *few_of_two
    objective: roc_auc
  - { <<: *networks_by_auc, name: stack_many_networks_auc, split: random }
