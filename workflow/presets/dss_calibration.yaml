# DSS-GNN's calibration, beside its two controls: the same network at order 0, and a GCN with
# temperature scaling. dss_paper.yaml is the full protocol.

results_dir: results

experiments:
  # The paper finds that orders above 0 help on Cora and CiteSeer, and not on Wisconsin.
  - &calibration
    name: dss_calibration
    task: calibrate
    datasets: [cora, citeseer, wisconsin]
    split: class_quota
    splits: 10
    seeds: 1
    backbones:
      - &dss { name: dss, label: dss, recipe: dss } # with the paper's choices for each data set
      - &order0 { <<: *dss, label: dss_order0, order: 0, quadrature: 1 }
      - &gcn { name: gcn, recipe: dss }
    methods: [none, temperature]

  # The paper's result on Texas comes from the variant that propagates first, trained with RMSprop.
  - <<: *calibration
    name: dss_variants
    datasets: [texas]
    backbones:
      - &first { name: dss_propagate_first, label: dss_propagate_first, recipe: dss }
      - { <<: *first, label: dss_propagate_first_order0, order: 0 }
      - { name: dss_tfe, label: dss_tfe, recipe: dss }
      - { name: tfe_gnn, label: tfe_gnn, recipe: dss }
      - *dss
      - *gcn

  # More graphs, each with the settings of the authors' script for it.
  - <<: *calibration
    name: dss_chameleon
    datasets: [chameleon]
    splits: 5
    backbones: &propagating_first
      - { <<: *dss, name: dss_propagate_first }
      - { <<: *dss, name: dss_propagate_first, label: dss_order0, order: 0 }
      - *gcn

  - <<: *calibration
    name: dss_tolokers
    datasets: [{ name: tolokers, split: public }]
    splits: 5
    backbones: *propagating_first

  # The authors keep 4 quadrature nodes at orders 5 and 6, too few for an orthonormal basis.
  - <<: *calibration
    name: dss_pubmed
    datasets: [pubmed]
    splits: 5
    backbones: [{ <<: *dss, order: 5, quadrature: 6, hidden: 128 }, { <<: *order0, hidden: 128 }, *gcn]

  - <<: *calibration
    name: dss_minesweeper
    datasets: [{ name: minesweeper, split: public }]
    backbones:
      - { <<: *dss, order: 6, quadrature: 7, learning_rate: 0.005 }
      - { <<: *order0, learning_rate: 0.005 }
      - *gcn

  - <<: *calibration
    name: dss_coauthor_cs
    datasets: [coauthor_cs]
    backbones: [{ <<: *dss, order: 1 }, *order0, *gcn]

  - <<: *calibration
    name: dss_cornell
    datasets: [cornell]
    backbones:
      - &cornell { <<: *dss, order: 1, hidden: 128, dropout: 0.8 }
      - { <<: *cornell, label: dss_order0, order: 0, quadrature: 1 }
      - *gcn

  # Heterophilic graphs that the paper lacks, so the settings are its defaults. The filtered ones
  # are without the duplicate nodes through which Chameleon and Squirrel leak their test labels.
  - <<: *calibration
    name: dss_heterophily
    datasets: [chameleon_filtered, squirrel_filtered, actor]

  # At those defaults DSS-GNN hardly learns on filtered Chameleon. These are the 32 architectures
  # among which its authors choose by validation Brier score.
  - <<: *calibration
    name: dss_search
    datasets: [chameleon_filtered]
    splits: 5
    backbones:
      - <<: *dss
        search:
          objective: brier
          space: { hidden: [64, 128], layers: [2, 3], dropout: [0.5, 0.6, 0.8] }
      - name: dss_tfe
        recipe: dss
        search: { objective: brier, space: &variant { layers: [2, 3], dropout: [0.6, 0.8] } }
      - <<: *first
        search:
          objective: brier
          space: { <<: *variant, normalization: [symmetric, random_walk], optimizer: [adam, rmsprop] }
      - *order0
      - *gcn

  # The hybrid and the sampling baselines. `mean_logit` is G-ΔUQ without its rescaling.
  - <<: *calibration
    name: dss_baselines
    datasets: [wisconsin]
    backbones:
      - *dss
      - *order0
      - *gcn
      - { name: dss_hybrid, recipe: dss }
      - { name: mc_dropout, recipe: dss }
      - { name: ensemble, recipe: dss }
      - { name: gduq, recipe: dss }
    methods: [none, mean_logit, temperature]

  # One setting at a time, from the paper's choice for CiteSeer: order 2, 4 nodes, no penalty.
  # There it claims its largest gain from the orders, and its largest loss from batch norm.
  - <<: *calibration
    name: dss_ablation
    datasets: [citeseer]
    backbones:
      - *dss
      - *order0
      - { <<: *dss, label: dss_order1, order: 1 }
      - { <<: *dss, label: dss_order3, order: 3 }
      - { <<: *dss, label: dss_quadrature8, quadrature: 8 }
      - { <<: *dss, label: dss_penalty0.01, penalty: 0.01 }
      - { <<: *dss, label: dss_penalty0.1, penalty: 0.1 }
      - { <<: *dss, label: dss_random_gates, gate_order: 1 }
      - { <<: *dss, label: dss_quadrature_loss, loss: quadrature }
      - { <<: *dss, label: dss_batch_norm, batch_norm: true }
      - *gcn
