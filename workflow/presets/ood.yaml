# Detecting out-of-distribution nodes on Cora, Photo and Twitch, by GNNSafe's protocol. `shrink` is
# that paper's handling of isolated nodes.

results_dir: results

experiments:
  - &cora
    name: ood_structure
    task: ood
    datasets: [cora]
    split: public
    seeds: 5
    corruption: ood_structure
    backbones:
      - gcn
      - dss
      - &order0 { name: dss, label: dss_order0, order: 0, quadrature: 1 }
      # The authors' sweep gives the hybrid dropout and less decay, and their GCN neither.
      - &pp { name: gcn, label: gnnsafe_pp, recipe: gnnsafe_pp, isolated: shrink }
      - &hybrid
        <<: [&swept { dropout: 0.5, weight_decay: 5.0e-4 }, *pp]
        name: dss_hybrid
        label: dss_hybrid
        penalty: 0.01
      # So each model also gets the other's settings.
      - &pp_dropout { <<: [*swept, *pp], label: gnnsafe_pp_dropout }
      - &hybrid_plain { <<: *pp, name: dss_hybrid, label: dss_hybrid_plain }
    methods:
      - msp
      - temperature+msp
      - energy
      - mahalanobis
      - graph_ebm
      - chaos_energy
      - &gnnsafe { name: gnnsafe, isolated: shrink }
      - { name: gnnsafe, label: gnnsafe_keep }

  - <<: *cora
    name: ood_feature
    corruption: ood_feature

  - <<: *cora
    name: ood_label
    corruption: ood_label
    backbones:
      - gcn
      - dss
      - *order0
      - { <<: [&label { margin_out: -4, exposure_weight: 1 }, *pp] }
      - { <<: [*label, *hybrid] }
      - { <<: [*label, *pp_dropout] }
      - { <<: [*label, *hybrid_plain] }

  # The margins of the exposure loss are GNNSafe++'s, for each kind of OOD set.
  - &photo
    <<: *cora
    name: ood_structure_photo
    datasets: [photo]
    split: { name: random, train: 0.1, val: 0.1 }
    splits: 1
    backbones:
      - gcn
      - *order0
      - { <<: [&structure_photo { margin_in: -9, margin_out: -1, exposure_weight: 0.1 }, *pp] }
      - { <<: [*structure_photo, *hybrid] }
    methods: [temperature+msp, energy, *gnnsafe]

  - <<: *photo
    name: ood_feature_photo
    corruption: ood_feature
    backbones:
      - gcn
      - *order0
      - { <<: [&feature_photo { margin_in: -9, margin_out: -1, exposure_weight: 1 }, *pp] }
      - { <<: [*feature_photo, *hybrid] }

  - <<: *photo
    name: ood_label_photo
    corruption: ood_label
    backbones:
      - gcn
      - *order0
      - { <<: [&label_photo { margin_in: -9, margin_out: -4, exposure_weight: 1 }, *pp] }
      - { <<: [*label_photo, *hybrid] }

  # The other scores, and the sampling baselines.
  - <<: *cora
    name: ood_scores
    corruption: ood_feature
    backbones: [gcn, mc_dropout, ensemble, gduq]
    methods: [msp, entropy, entropy+propagate, odin, mutual_information, anchor_spread, *gnnsafe]

  # Trained on DE and exposed to ENGB; ES, FR and RU are to be detected. Half the epochs.
  - name: ood_twitch
    task: ood
    datasets: [twitch]
    split: { name: random, train: 0.1, val: 0.1 }
    splits: 1
    seeds: 5
    corruption: ood_region
    backbones:
      - { name: gcn, epochs: 100 }
      - { name: dss, epochs: 100 }
      - { <<: *order0, epochs: 100 }
      - { <<: *pp, epochs: 100 }
      - { <<: *hybrid, epochs: 100 }
      - { <<: *pp_dropout, epochs: 100 }
    methods: [msp, temperature+msp, energy, chaos_energy, *gnnsafe]
