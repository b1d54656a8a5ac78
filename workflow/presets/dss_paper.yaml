# The protocol of DSS-GNN (Xu, Markovich, Regol and Sun, arXiv:2609.35703) on all three tasks, with
# the controls. It takes many hours. ood_arxiv.yaml and shift_large.yaml add the largest graphs.

results_dir: results

experiments:
  - &calibration
    name: dss_paper_calibration
    task: calibrate
    datasets:
      - cora
      - citeseer
      - pubmed
      - coauthor_cs
      - texas
      - wisconsin
      - cornell
      - chameleon
      - squirrel
      - { name: minesweeper, split: public }
      - { name: tolokers, split: public }
      - { name: roman_empire, split: public }
      - { name: amazon_ratings, split: public }
      - { name: questions, split: public }
    split: class_quota
    splits: 10
    seeds: 1
    backbones:
      - { name: dss, label: dss, recipe: dss }
      - { name: dss, label: dss_order0, recipe: dss, order: 0, quadrature: 1 }
      - { name: dss_hybrid, recipe: dss }
      - { name: gcn, recipe: dss }
      - { name: mc_dropout, recipe: dss }
      - { name: ensemble, recipe: dss }
      - { name: gduq, recipe: dss }
    methods: [none, mean_logit, temperature]

  # One setting at a time, from order 2, 4 quadrature nodes and a penalty of 0.01.
  - <<: *calibration
    name: dss_paper_ablation
    backbones:
      - &base { name: dss, label: dss, recipe: dss, order: 2, penalty: 0.01 }
      - { <<: *base, label: dss_order0, order: 0, quadrature: 1 }
      - { <<: *base, label: dss_order1, order: 1 }
      - { <<: *base, label: dss_order3, order: 3 }
      - { <<: *base, label: dss_quadrature3, quadrature: 3 }
      - { <<: *base, label: dss_quadrature6, quadrature: 6 }
      - { <<: *base, label: dss_quadrature8, quadrature: 8 }
      - { <<: *base, label: dss_penalty0, penalty: 0 }
      - { <<: *base, label: dss_penalty0.001, penalty: 0.001 }
      - { <<: *base, label: dss_penalty0.1, penalty: 0.1 }
      - { name: gcn, recipe: dss }
    methods: [none, temperature]

  # The margins of the exposure loss are GNNSafe++'s, for each graph and each kind of OOD set.
  - &ood
    name: dss_paper_structure_cora
    task: ood
    datasets: [{ name: cora, split: public }]
    split: { name: random, train: 0.1, val: 0.1 }
    splits: 1
    seeds: 3
    corruption: ood_structure
    backbones:
      - gcn
      - ensemble
      - dss
      - &order0 { name: dss, label: dss_order0, order: 0, quadrature: 1 }
      - &pp { name: gcn, label: gnnsafe_pp, recipe: gnnsafe_pp, isolated: shrink }
      - &hybrid { name: dss_hybrid, recipe: gnnsafe_pp, isolated: shrink }
    methods:
      - msp
      - temperature+msp
      - entropy
      - energy
      - odin
      - mahalanobis
      - mutual_information
      - chaos_energy
      - { name: gnnsafe, isolated: shrink }
      - { name: gnnsafe, label: gnnsafe_keep }

  - <<: *ood
    name: dss_paper_feature_cora
    corruption: ood_feature

  - <<: *ood
    name: dss_paper_label_cora
    corruption: ood_label
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: *pp, margin_in: -5, margin_out: -4, exposure_weight: 1 }
      - { <<: *hybrid, margin_in: -5, margin_out: -4, exposure_weight: 1 }

  - <<: *ood
    name: dss_paper_structure_photo
    datasets: [photo]
    corruption: ood_structure
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: *pp, margin_in: -9, margin_out: -1, exposure_weight: 0.1 }
      - { <<: *hybrid, margin_in: -9, margin_out: -1, exposure_weight: 0.1 }

  - <<: *ood
    name: dss_paper_feature_photo
    datasets: [photo]
    corruption: ood_feature
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: *pp, margin_in: -9, margin_out: -1, exposure_weight: 1 }
      - { <<: *hybrid, margin_in: -9, margin_out: -1, exposure_weight: 1 }

  - <<: *ood
    name: dss_paper_label_photo
    datasets: [photo]
    corruption: ood_label
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: *pp, margin_in: -9, margin_out: -4, exposure_weight: 1 }
      - { <<: *hybrid, margin_in: -9, margin_out: -4, exposure_weight: 1 }

  - <<: *ood
    name: dss_paper_structure_coauthor_cs
    datasets: [coauthor_cs]
    corruption: ood_structure
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: *pp, margin_in: -5, margin_out: -1, exposure_weight: 0.1 }
      - { <<: *hybrid, margin_in: -5, margin_out: -1, exposure_weight: 0.1 }

  - <<: *ood
    name: dss_paper_feature_coauthor_cs
    datasets: [coauthor_cs]
    corruption: ood_feature
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: *pp, margin_in: -7, margin_out: -1, exposure_weight: 0.1 }
      - { <<: *hybrid, margin_in: -7, margin_out: -1, exposure_weight: 0.1 }

  - <<: *ood
    name: dss_paper_label_coauthor_cs
    datasets: [coauthor_cs]
    corruption: { kind: ood_label, exposure_class: 4 }
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: *pp, margin_in: -9, margin_out: -2, exposure_weight: 0.01 }
      - { <<: *hybrid, margin_in: -9, margin_out: -2, exposure_weight: 0.01 }

  - <<: *ood
    name: dss_paper_twitch
    datasets: [twitch]
    corruption: ood_region

  - name: dss_paper_shift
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
      - name: twitch
        label: twitch_concept
        split: { name: concept, domain: region, biases: [0.8, 0.7, 0.8, 0.7] }
      - { name: twitch, label: twitch_covariate, split: { name: covariate, domain: region } }
    splits: 1
    seeds: 3
    backbones:
      - { name: gcn, label: erm }
      - { name: gcn, label: irm, recipe: irm }
      - { name: gcn, label: vrex, recipe: vrex }
      - { name: gcn, label: groupdro, recipe: groupdro }
      - dss
      - { name: dss, label: dss_order0, order: 0, quadrature: 1 }
      - dss_hybrid
    methods: [none, temperature, pts]
