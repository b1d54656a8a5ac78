# GOOD-style shifts on WebKB, CBAS and Twitch. The shifted validation set chooses every model.
# The settings are the DSS-GNN authors', so `dss` alone has scaled rows and two layers.

results_dir: results

experiments:
  - &small
    name: shift_small
    task: shift
    datasets:
      - &webkb_concept
        name: webkb
        label: webkb_concept
        split: { name: concept, domain: university, biases: [0.85, 0.75, 0.85, 0.8] }
      - &webkb_covariate
        name: webkb
        label: webkb_covariate
        split: { name: covariate, domain: university, cuts: [0.5, 0.8] }
      - { name: cbas, label: cbas_concept, shift: concept, split: shifted }
      - { name: cbas, label: cbas_covariate, shift: covariate, split: shifted }
    splits: 1
    seeds: 5
    backbones:
      - &erm { name: gcn, label: erm }
      - { name: gcn, label: irm, recipe: irm }
      - { name: gcn, label: vrex, recipe: vrex }
      - { name: gcn, label: groupdro, recipe: groupdro }
      - { name: gcn, label: tar, recipe: tar }
      - dss
      - &order0 { name: dss, label: dss_order0, order: 0, quadrature: 1 }
      - dss_hybrid
    methods: [none, temperature, pts]
    trials: 30

  # On WebKB the validation loss is least before anything is learnt, so here the accuracy chooses
  # the epoch. The authors' own config for this graph builds on GraphSAGE, which is the control.
  - <<: *small
    name: shift_webkb
    datasets: [*webkb_concept, *webkb_covariate]
    backbones:
      - { <<: [&by_accuracy { selection: accuracy }, *erm] }
      - { <<: *by_accuracy, name: sage }
      - { <<: *by_accuracy, name: dss }
      - { <<: [*by_accuracy, *order0] }
      - { <<: *by_accuracy, name: dss_hybrid }
    methods: [none, temperature]

  # Twitch has 34,118 nodes, so it gets only the paper's claim and a control. dss_paper.yaml has all.
  - <<: *small
    name: shift_twitch
    datasets:
      - name: twitch
        label: twitch_concept
        split: { name: concept, domain: region, biases: [0.8, 0.7, 0.8, 0.7] }
    backbones: [*erm, *order0, dss_hybrid]
