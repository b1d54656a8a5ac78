# What do the methods still gain after a strong GNN? `tuned_gnn` is the best of GCN, GraphSAGE and
# GAT that Luo, Shi and Wu (2024) publish for each graph, with their settings.

results_dir: results

experiments:
  # Their one split of Photo.
  - &fixed
    name: tuned_fixed
    task: refine
    datasets: [photo_fixed]
    split: public
    seeds: 5
    backbones: [tuned_gnn]
    trials: 100
    methods: [none, appnp, pts, correct_smooth_all]

  # The filtered graphs have ten splits of their own. On the others the authors draw one like ours.
  - &splits
    <<: *fixed
    name: tuned_splits
    datasets:
      - &cora { name: cora, split: label_budget, splits: 5 }
      - &citeseer { name: citeseer, split: label_budget, splits: 5 }
      - chameleon_filtered
      - squirrel_filtered
    seeds: 1

  - &auc
    <<: *splits
    name: tuned_auc
    datasets: [&minesweeper { name: minesweeper, splits: 5 }]
    objective: roc_auc

  # The same networks, calibrated and with prediction sets.
  - <<: [&calibrated { task: calibrate, methods: [none, temperature, scar] }, *fixed]
    name: tuned_fixed_calibrated
  - <<: [*calibrated, *splits]
    name: tuned_splits_calibrated
    datasets: &all [*cora, *citeseer, chameleon_filtered, squirrel_filtered, *minesweeper]
  - <<: [&sets { task: conformal, repeats: 20, methods: [tps, daps, graphlcp] }, *fixed]
    name: tuned_fixed_sets
  - { <<: [*sets, *splits], name: tuned_splits_sets, datasets: *all }

  # `stack` after them, and after a model that is blind to the graph, on the same splits.
  - <<: [&stacked { backbones: [tuned_gnn, logistic], methods: [none, stack] }, *fixed]
    name: tuned_fixed_stack
  - { <<: [*stacked, *splits], name: tuned_splits_stack }
  - { <<: [*stacked, *auc], name: tuned_auc_stack, backbones: [tuned_gnn, boosted] }

  # A graph transformer beside them. Its settings are ours, and it is not tuned.
  - <<: *splits
    name: tuned_transformer
    datasets: [*cora, { name: chameleon_filtered, splits: 5 }]
    backbones:
      - tuned_gnn
      - { name: sgformer, recipe: tuned, hidden: 64, layers: 2, learning_rate: 0.01, epochs: 200 }
    methods: [none, pts]

  # Apart, because they are slow: one training on Coauthor CS takes most of an hour.
  - <<: *fixed
    name: tuned_larger
    datasets: [computers_fixed, coauthor_cs_fixed, coauthor_physics_fixed]
    methods: &with_stack [none, appnp, pts, correct_smooth_all, stack]

  - <<: *splits
    name: tuned_pubmed
    datasets: [{ name: pubmed, split: label_budget, splits: 5 }]
    methods: *with_stack
