# SCAR and its rivals on the graphs of the mirror, in about 15 minutes of one core. Only scar_cora
# has the paper's ten seeds. docs/calibration.md has the results; scar_paper.yaml is the whole protocol.
#
# SCAR's class level is the recipe `scar`, and its node level the method `scar`. So full SCAR is the
# method `scar` on the backbone `gcn/scar`, and `none` on that backbone is the class level alone.

results_dir: results

experiments:
  # Can SCAR be told from temperature scaling? Also how it responds to its two shares.
  - name: scar_cora
    task: calibrate
    datasets: [cora]
    split: public
    seeds: 10
    backbones: &both_gcns [gcn, { name: gcn, recipe: scar }]
    methods: &levels [none, temperature, scar, { name: scar, shared: true, label: scar_shared }]
    analyses: [scar_sensitivity]

  # Every calibrator, on backbones that were trained as usual.
  - name: scar_rivals
    task: calibrate
    datasets: &planetoid [cora, citeseer, pubmed]
    split: public
    seeds: 2
    backbones: [gcn, &gat { name: gat, learning_rate: 0.01 }] # the rate of SCAR's code
    methods: [none, temperature, vector, ensemble_temperature, rbs, cagcn, gats, gets, dcgc, scar]

  # The ablation: each level alone, both, and both with one share for all nodes.
  - name: scar_levels
    task: calibrate
    datasets: *planetoid
    split: public
    seeds: 2
    backbones:
      - gcn
      - { name: gcn, recipe: scar }
      - *gat
      - { name: gat, recipe: scar, learning_rate: 0.01, last_weight_decays: [3.0e-4, 1.0e-4, 2.0e-6] }
    methods: *levels

  # The class level's one setting. The other layers keep 5e-4.
  - name: scar_decay
    task: calibrate
    datasets: [cora]
    split: public
    seeds: 1
    backbones:
      - { name: gcn, recipe: scar, last_weight_decays: [5.0e-4], label: decay 5e-4 }
      - { name: gcn, recipe: scar, last_weight_decays: [1.0e-4], label: decay 1e-4 }
      - { name: gcn, recipe: scar, last_weight_decays: [2.0e-5], label: decay 2e-5 }
      - { name: gcn, recipe: scar, last_weight_decays: [2.0e-6], label: decay 2e-6 }
    methods: &few [none, temperature, scar]

  - name: scar_labels
    task: calibrate
    datasets:
      - { name: cora, label: cora_40, split: { name: public_extended, per_class: 40 } }
      - { name: cora, label: cora_60, split: { name: public_extended, per_class: 60 } }
    seeds: 1
    backbones: *both_gcns
    methods: *few

  - name: scar_backbones
    task: calibrate
    datasets: [cora]
    split: public
    seeds: 1
    backbones:
      - mlp
      - sage
      - gat
      - appnp
      # FAGCN's settings for Cora, and those that it gets on a graph with none of its own.
      - { name: fagcn, hidden: 16, layers: 5, dropout: 0.4, input_dropout: 0.4, weight_decay: 5.0e-4 }
      - { name: fagcn, hidden: 32, layers: 2, dropout: 0.5, input_dropout: 0.5, weight_decay: 5.0e-5, label: fagcn_generic }
    methods: *few

  # Apart, because it trains slowly. This has a quarter of the default's layers.
  - name: scar_gcnii
    task: calibrate
    datasets: [cora]
    split: public
    seeds: 1
    backbones: [{ name: gcnii, layers: 16 }]
    methods: *few

  - name: scar_heterophily
    task: calibrate
    datasets: [chameleon]
    split: public
    splits: 1
    seeds: 1
    backbones: *both_gcns
    methods: *few

  # Trained on Cora, then run and calibrated with half or all of its edges from a block model.
  - name: scar_rewired
    task: calibrate
    datasets: [cora]
    split: public
    seeds: 3
    backbones: *both_gcns
    corruption: { kind: ood_structure, severities: [0, 0.5, 1], draws: 1 }
    methods: *few
