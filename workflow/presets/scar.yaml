# SCAR and its rivals on Cora, CiteSeer and PubMed, with the settings of the authors' scripts.
# scar_paper.yaml is the whole protocol.
#
# SCAR's class level is the recipe `scar`, and its node level the method `scar`. So full SCAR is the
# method `scar` on the backbone `gcn/scar`. The class level alone is `none` on `gcn/class_level`,
# whose last layer has no decay. `scar_tuned` chooses its two shares on validation nodes.

results_dir: results

experiments:
  # Can SCAR be told from temperature scaling and GETS? Also each level alone, and the rival losses.
  - &levels
    name: scar_cora
    task: calibrate
    datasets: [cora]
    split: public
    seeds: 10
    backbones:
      - gcn
      - &cora
        <<: &schedule { name: gcn, recipe: scar, epochs: 2000, patience: 2000, last_learning_rate: 0.01 }
        learning_rate: 0.015
        dropout: 0.6
        input_dropout: 0.6
        last_weight_decays: [1.0e-4]
      - { <<: [&class_level { label: gcn/class_level, last_weight_decays: [0] }, *cora] }
      - &au_ls { name: gcn, recipe: au_ls }
      - &gcl { name: gcn, recipe: gcl }
    methods:
      - none
      - temperature
      - &gets { name: gets, stop_on: train }
      - { name: scar, near: 2.0e-4, far: 2.0e-3 }
      - &tuned { name: scar, label: scar_tuned }
      - &shared { name: scar, shared: true, label: scar_shared }
    analyses: [scar_sensitivity]

  - &others
    <<: *levels
    name: scar_citeseer
    datasets: [citeseer]
    seeds: 5
    backbones:
      - gcn
      - { <<: *schedule, last_weight_decays: [4.5e-4] }
      - { <<: [*class_level, *schedule] }
      - *au_ls
      - *gcl
    methods: [none, temperature, *gets, { name: scar, near: 5.0e-5, far: 5.0e-3 }, *tuned, *shared]
    analyses: []

  - <<: *others
    name: scar_pubmed
    datasets: [pubmed]
    backbones:
      - gcn
      - { <<: *schedule, hidden: 16, learning_rate: 0.02, last_learning_rate: 0.03, last_weight_decays: [4.0e-4] }
      - *au_ls
      - *gcl
    methods: [none, temperature, *gets, { name: scar, near: 5.0e-8, far: 5.0e-6 }, *tuned]

  - <<: *others
    name: scar_gat_cora
    datasets: [cora]
    backbones:
      - &gat { name: gat, learning_rate: 0.01 }
      - &gat_scar { <<: [*gat, *schedule], last_weight_decays: [2.0e-6] }
      - &gat_class_level { <<: *gat_scar, label: gat/class_level, last_weight_decays: [0] }
    methods: [none, temperature, *gets, { name: scar, near: 5.0e-5, far: 5.0e-4 }, *tuned, *shared]

  - <<: *others
    name: scar_gat_citeseer
    backbones: [*gat, &gat_decayed { <<: *gat_scar, last_weight_decays: [3.0e-4] }, *gat_class_level]
    methods: [none, temperature, *gets, { name: scar, near: 5.0e-4, far: 5.0e-3 }, *tuned, *shared]

  - <<: *others
    name: scar_gat_pubmed
    datasets: [pubmed]
    backbones: [*gat, *gat_decayed]
    methods: [none, temperature, *gets, { name: scar, near: 5.0e-6, far: 5.0e-5 }, *tuned]

  # Every calibrator, on backbones that were trained as usual.
  - name: scar_rivals
    task: calibrate
    datasets: [cora, citeseer, pubmed]
    split: public
    seeds: 5
    backbones: [gcn, *gat]
    methods: [none, temperature, vector, ensemble_temperature, rbs, cagcn, gats, gets, dcgc, scar]

  # The class level's one setting. At 5e-4, the decay of the other layers, only the schedule is left.
  - name: scar_decay
    task: calibrate
    datasets: [cora]
    split: public
    seeds: 5
    backbones:
      - { <<: *cora, last_weight_decays: [5.0e-4], label: decay 5e-4 }
      - { <<: *cora, last_weight_decays: [1.0e-4], label: decay 1e-4 }
      - { <<: *cora, last_weight_decays: [2.0e-5], label: decay 2e-5 }
      - { <<: *cora, last_weight_decays: [0], label: decay 0 }
    methods: [none, temperature, *tuned]

  - name: scar_labels
    task: calibrate
    datasets:
      - { name: cora, label: cora_40, split: { name: public_extended, per_class: 40 } }
      - { name: cora, label: cora_60, split: { name: public_extended, per_class: 60 } }
    seeds: 5
    backbones: [gcn, *cora]
    methods: [none, temperature, { name: scar, near: 1.0e-4, far: 1.0e-3 }, *tuned]

  # The authors give no settings from here on, so the recipe chooses the decay, and stops early.
  - name: scar_backbones
    task: calibrate
    datasets: [cora]
    split: public
    seeds: 5
    backbones:
      - mlp
      - appnp
      - sage
      - { name: sage, recipe: scar }
      - fagcn
      - { name: fagcn, recipe: scar }
    methods: &few [none, temperature, scar]

  # Apart, because it trains slowly. This has a quarter of the default's layers.
  - name: scar_gcnii
    task: calibrate
    datasets: [cora]
    split: public
    seeds: 5
    backbones: [{ name: gcnii, layers: 16 }]
    methods: *few

  - name: scar_heterophily
    task: calibrate
    datasets: [chameleon, squirrel]
    split: public
    splits: 5
    seeds: 1
    backbones: &both_gcns [gcn, { name: gcn, recipe: scar }]
    methods: *few

  # Trained on Cora, then run and calibrated with half or all of its edges from a block model.
  - name: scar_rewired
    task: calibrate
    datasets: [cora]
    split: public
    seeds: 5
    backbones: *both_gcns
    corruption: { kind: ood_structure, severities: [0, 0.5, 1], draws: 1 }
    methods: *few
