# GOOD-style shifts on WebKB, CBAS and Twitch. The shifted validation set chooses every model.
# The settings are the DSS-GNN authors', so `dss` alone has scaled rows and two layers.

results_dir: results

experiments:
  - name: shift_small
    task: shift
    datasets:
      - name: webkb
        label: webkb_concept
        split: { name: concept, domain: university, biases: [0.85, 0.75, 0.85, 0.8] }
      - name: webkb
        label: webkb_covariate
        split: { name: covariate, domain: university, cuts: [0.5, 0.8] }
      - { name: cbas, label: cbas_concept, shift: concept, split: shifted }
      - { name: cbas, label: cbas_covariate, shift: covariate, split: shifted }
    splits: 1
    seeds: 5
    backbones:
      - { name: gcn, label: erm }
      - { name: gcn, label: irm, recipe: irm }
      - { name: gcn, label: vrex, recipe: vrex }
      - { name: gcn, label: groupdro, recipe: groupdro }
      - { name: gcn, label: tar, recipe: tar }
      - dss
      - { name: dss, label: dss_order0, order: 0, quadrature: 1 }
      - dss_hybrid
    methods: &methods [none, temperature, pts]
    trials: 30

  # Twitch has 34,118 nodes, so its networks are small and train briefly. No claim rests on them;
  # dss_paper.yaml has the published schedule.
  - name: shift_twitch
    task: shift
    datasets:
      - name: twitch
        label: twitch_concept
        split: { name: concept, domain: region, biases: [0.8, 0.7, 0.8, 0.7] }
      - { name: twitch, label: twitch_covariate, split: { name: covariate, domain: region } }
    splits: 1
    seeds: 5
    backbones:
      - &small { name: gcn, label: erm, learning_rate: 0.01, hidden: 16, layers: 2, epochs: 60 }
      - { <<: *small, label: irm, recipe: irm }
      - { <<: *small, label: vrex, recipe: vrex }
      - { <<: *small, label: groupdro, recipe: groupdro }
      - { <<: *small, label: tar, recipe: tar }
      - { <<: *small, name: dss, label: dss }
      - { <<: *small, name: dss, label: dss_order0, order: 0, quadrature: 1 }
      - { <<: *small, name: dss_hybrid, label: dss_hybrid }
    methods: *methods
    trials: 30
