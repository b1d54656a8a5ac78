# The whole protocol of SCAR's paper: ten seeds, 20, 40 and 60 labels a class, and every calibrator.
# It takes days of one core. CoraFull and Arxiv-year are not in the mirror, and are downloaded.
# scar.yaml is the short version, and explains the names.

results_dir: results

experiments:
  - name: scar_paper_tables
    task: calibrate
    datasets:
      - cora
      - citeseer
      - pubmed
      - { name: cora, label: cora_40, split: &forty { name: public_extended, per_class: 40 } }
      - { name: citeseer, label: citeseer_40, split: *forty }
      - { name: pubmed, label: pubmed_40, split: *forty }
      - { name: cora, label: cora_60, split: &sixty { name: public_extended, per_class: 60 } }
      - { name: citeseer, label: citeseer_60, split: *sixty }
      - { name: pubmed, label: pubmed_60, split: *sixty }
    split: public
    seeds: 10
    backbones: &four
      - gcn
      - { name: gcn, recipe: scar }
      - { name: gat, learning_rate: 0.01 }
      - { name: gat, recipe: scar, learning_rate: 0.01 }
    methods: &all
      - none
      - temperature
      - vector
      - ensemble_temperature
      - rbs
      - cagcn
      - { name: cagcn, original: true, label: cagcn_original }
      - gats
      - { name: gats, stop_on: train, label: gats_published_stop }
      - gets
      - { name: gets, stop_on: train, label: gets_published_stop }
      - dcgc
      - scar
      - { name: scar, shared: true, label: scar_shared }
    analyses: [scar_sensitivity]

  - name: scar_paper_cora_full
    task: calibrate
    datasets:
      - { name: cora_full, split: label_budget }
      - { name: cora_full, label: cora_full_40, split: { name: label_budget, per_class: 40 } }
      - { name: cora_full, label: cora_full_60, split: { name: label_budget, per_class: 60 } }
    splits: 1
    seeds: 10
    backbones: *four
    methods: *all

  - name: scar_paper_decay
    task: calibrate
    datasets: &planetoid [cora, citeseer, pubmed]
    split: public
    seeds: 10
    backbones:
      - { name: gcn, recipe: scar, last_weight_decays: [5.0e-4], label: decay 5e-4 }
      - { name: gcn, recipe: scar, last_weight_decays: [3.0e-4], label: decay 3e-4 }
      - { name: gcn, recipe: scar, last_weight_decays: [1.0e-4], label: decay 1e-4 }
      - { name: gcn, recipe: scar, last_weight_decays: [2.0e-5], label: decay 2e-5 }
      - { name: gcn, recipe: scar, last_weight_decays: [2.0e-6], label: decay 2e-6 }
    methods: &few [none, temperature, scar]

  # The settings that the authors' code fixes for GCN on Cora. Nothing here is chosen.
  - name: scar_paper_fixed
    task: calibrate
    datasets: [cora]
    split: public
    seeds: 10
    backbones:
      - name: gcn
        recipe: scar
        dropout: 0.6
        input_dropout: 0.6
        learning_rate: 0.015
        last_learning_rate: 0.01
        last_weight_decays: [1.0e-4]
        epochs: 2000
        patience: 2000
    methods: [none, { name: scar, near: 2.0e-4, far: 2.0e-3 }]

  - name: scar_paper_backbones
    task: calibrate
    datasets: *planetoid
    split: public
    seeds: 10
    backbones:
      - sage
      - { name: sage, recipe: scar }
      - fagcn
      - { name: fagcn, recipe: scar }
      - gcnii
      - { name: gcnii, recipe: scar }
    methods: *few

  - name: scar_paper_heterophily
    task: calibrate
    datasets: [chameleon, squirrel]
    split: public
    seeds: 1
    backbones: *four
    methods: *all

  - name: scar_paper_arxiv_year
    task: calibrate
    datasets: [arxiv_year]
    split: { name: random, train: 0.5, val: 0.25 }
    splits: 5
    seeds: 2
    backbones: [{ name: gcn, normalize: false }, { name: gcn, recipe: scar, normalize: false }]
    methods: *few

  - name: scar_paper_rewired
    task: calibrate
    datasets: *planetoid
    split: public
    seeds: 10
    backbones: *four
    corruption: { kind: ood_structure, severities: [0, 0.5, 1], draws: 1 }
    methods: *few
