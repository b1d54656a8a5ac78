# The whole protocol of SCAR's paper: ten seeds, 20, 40 and 60 labels a class, and every calibrator.
# It takes days of one core. CoraFull and Arxiv-year are not in the mirror, and are downloaded.
# scar.yaml is the short version, and explains the names.
#
# There is one experiment for each group of settings in the authors' scripts. For GAT those cover
# only 20 labels on Cora and 60 on CoraFull, whose settings serve the other budgets too.

results_dir: results

experiments:
  - &tables
    name: scar_paper_cora
    task: calibrate
    split: public
    splits: 1
    seeds: 10
    analyses: [scar_sensitivity]
    datasets: [cora]
    backbones:
      - gcn
      - &cora
        <<: &schedule { name: gcn, recipe: scar, epochs: 2000, patience: 2000, last_learning_rate: 0.01 }
        learning_rate: 0.015
        dropout: 0.6
        input_dropout: 0.6
        last_weight_decays: [1.0e-4]
      - { <<: *cora, label: gcn/class_level, last_weight_decays: [0] }
      - { name: gcn, recipe: au_ls }
      - { name: gcn, recipe: gcl }
    methods:
      - none
      - temperature
      - &cagcn { name: cagcn, original: true }
      - &gats { name: gats, stop_on: train }
      - &gets { name: gets, stop_on: train }
      - dcgc
      - { name: scar, near: 2.0e-4, far: 2.0e-3 }
      - &tuned { name: scar, label: scar_tuned }
      - &shared { name: scar, shared: true, label: scar_shared }

  - <<: *tables
    name: scar_paper_cora_40
    datasets:
      - { name: cora, label: cora_40, split: { name: public_extended, per_class: 40 } }
      - { name: cora, label: cora_60, split: { name: public_extended, per_class: 60 } }
    backbones:
      - gcn
      - &cora_40
        <<: *schedule
        learning_rate: 0.015
        dropout: 0.6
        input_dropout: 0.6
        last_weight_decays: [1.0e-4]
      - { <<: *cora_40, label: gcn/class_level, last_weight_decays: [0] }
      - { name: gcn, recipe: au_ls, smoothing: -0.3 }
      - { name: gcn, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 1.0e-4, far: 1.0e-3 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_citeseer
    datasets: [citeseer]
    backbones:
      - gcn
      - &citeseer
        <<: *schedule
        last_weight_decays: [4.5e-4]
      - { <<: *citeseer, label: gcn/class_level, last_weight_decays: [0] }
      - { name: gcn, recipe: au_ls }
      - { name: gcn, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 5.0e-5, far: 5.0e-3 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_citeseer_40
    datasets: [{ name: citeseer, label: citeseer_40, split: { name: public_extended, per_class: 40 } }]
    backbones:
      - gcn
      - &citeseer_40
        <<: *schedule
        last_weight_decays: [5.0e-4]
      - { <<: *citeseer_40, label: gcn/class_level, last_weight_decays: [0] }
      - { name: gcn, recipe: au_ls }
      - { name: gcn, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 5.0e-5, far: 5.0e-3 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_citeseer_60
    datasets: [{ name: citeseer, label: citeseer_60, split: { name: public_extended, per_class: 60 } }]
    backbones:
      - gcn
      - &citeseer_60
        <<: *schedule
        last_learning_rate: 0.015
        last_weight_decays: [4.0e-4]
      - { <<: *citeseer_60, label: gcn/class_level, last_weight_decays: [0] }
      - { name: gcn, recipe: au_ls }
      - { name: gcn, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 5.0e-4, far: 2.0e-3 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_pubmed
    datasets: [pubmed]
    backbones:
      - gcn
      - &pubmed
        <<: *schedule
        hidden: 16
        learning_rate: 0.02
        last_learning_rate: 0.03
        last_weight_decays: [4.0e-4]
      - { <<: *pubmed, label: gcn/class_level, last_weight_decays: [0] }
      - { name: gcn, recipe: au_ls }
      - { name: gcn, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 5.0e-8, far: 5.0e-6 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_pubmed_40
    datasets:
      - { name: pubmed, label: pubmed_40, split: { name: public_extended, per_class: 40 } }
      - { name: pubmed, label: pubmed_60, split: { name: public_extended, per_class: 60 } }
    backbones:
      - gcn
      - &pubmed_40
        <<: *schedule
        hidden: 16
        learning_rate: 0.02
        last_learning_rate: 0.03
        last_weight_decays: [4.0e-4]
      - { <<: *pubmed_40, label: gcn/class_level, last_weight_decays: [0] }
      - { name: gcn, recipe: au_ls }
      - { name: gcn, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 5.0e-7, far: 5.0e-5 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_cora_full
    datasets:
      - { name: cora_full, split: label_budget }
      - { name: cora_full, label: cora_full_60, split: { name: label_budget, per_class: 60 } }
    backbones:
      - gcn
      - &cora_full
        <<: *schedule
        normalize: false
        last_weight_decays: [2.0e-6]
      - { <<: *cora_full, label: gcn/class_level, last_weight_decays: [0] }
      - { name: gcn, recipe: au_ls }
      - { name: gcn, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 3.0e-5, far: 5.0e-4 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_cora_full_40
    datasets: [{ name: cora_full, label: cora_full_40, split: { name: label_budget, per_class: 40 } }]
    backbones:
      - gcn
      - &cora_full_40
        <<: *schedule
        normalize: false
        last_weight_decays: [1.0e-4]
      - { <<: *cora_full_40, label: gcn/class_level, last_weight_decays: [0] }
      - { name: gcn, recipe: au_ls }
      - { name: gcn, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 3.0e-4, far: 5.0e-3 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_gat_cora
    datasets:
      - cora
      - { name: cora, label: cora_40, split: { name: public_extended, per_class: 40 } }
      - { name: cora, label: cora_60, split: { name: public_extended, per_class: 60 } }
    backbones:
      - &gat { name: gat, learning_rate: 0.01 }
      - &gat_cora
        <<: [*gat, *schedule]
        last_weight_decays: [2.0e-6]
      - { <<: *gat_cora, label: gat/class_level, last_weight_decays: [0] }
      - { name: gat, recipe: au_ls, learning_rate: 0.0005 }
      - { <<: *gat, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 5.0e-5, far: 5.0e-4 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_gat_citeseer
    datasets:
      - citeseer
      - { name: citeseer, label: citeseer_40, split: { name: public_extended, per_class: 40 } }
      - { name: citeseer, label: citeseer_60, split: { name: public_extended, per_class: 60 } }
    backbones:
      - *gat
      - &gat_citeseer
        <<: [*gat, *schedule]
        last_weight_decays: [3.0e-4]
      - { <<: *gat_citeseer, label: gat/class_level, last_weight_decays: [0] }
      - { name: gat, recipe: au_ls, learning_rate: 0.0005 }
      - { <<: *gat, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 5.0e-4, far: 5.0e-3 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_gat_pubmed
    datasets: [pubmed]
    backbones:
      - *gat
      - &gat_pubmed
        <<: [*gat, *schedule]
        last_weight_decays: [3.0e-4]
      - { <<: *gat_pubmed, label: gat/class_level, last_weight_decays: [0] }
      - { name: gat, recipe: au_ls, learning_rate: 0.0005 }
      - { <<: *gat, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 5.0e-6, far: 5.0e-5 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_gat_pubmed_40
    datasets: [{ name: pubmed, label: pubmed_40, split: { name: public_extended, per_class: 40 } }]
    backbones:
      - *gat
      - &gat_pubmed_40
        <<: [*gat, *schedule]
        hidden: 48
        dropout: 0.5
        input_dropout: 0.5
        last_weight_decays: [3.0e-4]
      - { <<: *gat_pubmed_40, label: gat/class_level, last_weight_decays: [0] }
      - { name: gat, recipe: au_ls, learning_rate: 0.0005 }
      - { <<: *gat, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 5.0e-7, far: 5.0e-5 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_gat_pubmed_60
    datasets: [{ name: pubmed, label: pubmed_60, split: { name: public_extended, per_class: 60 } }]
    backbones:
      - *gat
      - &gat_pubmed_60
        <<: [*gat, *schedule]
        dropout: 0.5
        input_dropout: 0.5
        last_weight_decays: [3.0e-4]
      - { <<: *gat_pubmed_60, label: gat/class_level, last_weight_decays: [0] }
      - { name: gat, recipe: au_ls, learning_rate: 0.0005 }
      - { <<: *gat, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 5.0e-7, far: 5.0e-6 }, *tuned, *shared]

  - <<: *tables
    name: scar_paper_gat_cora_full
    datasets:
      - { name: cora_full, split: label_budget }
      - { name: cora_full, label: cora_full_40, split: { name: label_budget, per_class: 40 } }
      - { name: cora_full, label: cora_full_60, split: { name: label_budget, per_class: 60 } }
    backbones:
      - *gat
      - &gat_cora_full
        <<: [*gat, *schedule]
        normalize: false
        last_weight_decays: [2.0e-6]
      - { <<: *gat_cora_full, label: gat/class_level, last_weight_decays: [0] }
      - { name: gat, recipe: au_ls, learning_rate: 0.0005 }
      - { <<: *gat, recipe: gcl }
    methods: [none, temperature, *cagcn, *gats, *gets, dcgc, { name: scar, near: 3.0e-5, far: 5.0e-4 }, *tuned, *shared]

  - name: scar_paper_decay
    task: calibrate
    datasets: [cora]
    split: public
    seeds: 10
    backbones:
      - { <<: *cora, last_weight_decays: [5.0e-4], label: decay 5e-4 }
      - { <<: *cora, last_weight_decays: [3.0e-4], label: decay 3e-4 }
      - { <<: *cora, last_weight_decays: [1.0e-4], label: decay 1e-4 }
      - { <<: *cora, last_weight_decays: [2.0e-5], label: decay 2e-5 }
      - { <<: *cora, last_weight_decays: [2.0e-6], label: decay 2e-6 }
      - { <<: *cora, last_weight_decays: [0], label: decay 0 }
    methods: [none, temperature, *tuned]

  # The authors give no settings from here on, so the recipe chooses the decay on validation nodes.
  - name: scar_paper_backbones
    task: calibrate
    datasets: &planetoid [cora, citeseer, pubmed]
    split: public
    seeds: 10
    backbones:
      - sage
      - { <<: &long { recipe: scar, epochs: 2000, patience: 2000 }, name: sage }
      - fagcn
      - { <<: *long, name: fagcn }
      - gcnii
      - { <<: *long, name: gcnii }
    methods: &few [none, temperature, scar]

  - name: scar_paper_heterophily
    task: calibrate
    datasets: [chameleon, squirrel]
    split: public
    seeds: 1
    backbones: &four [gcn, { <<: *long, name: gcn }, *gat, { <<: [*long, *gat] }]
    methods: [none, temperature, cagcn, gats, gets, dcgc, scar]

  - name: scar_paper_arxiv_year
    task: calibrate
    datasets: [arxiv_year]
    split: { name: random, train: 0.5, val: 0.25 }
    splits: 5
    seeds: 2
    backbones: [{ name: gcn, normalize: false }, { <<: *long, name: gcn, normalize: false }]
    methods: *few

  - name: scar_paper_rewired
    task: calibrate
    datasets: *planetoid
    split: public
    seeds: 10
    backbones: *four
    corruption: { kind: ood_structure, severities: [0, 0.5, 1], draws: 1 }
    methods: *few
