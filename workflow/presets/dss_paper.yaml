# The protocol of DSS-GNN (Xu, Markovich, Regol and Sun, arXiv:2609.35703) on all three tasks, with
# the controls. It takes many hours. ood_arxiv.yaml and shift_large.yaml add the largest graphs.

results_dir: results

experiments:
  # The graphs differ in the variant and the settings that the authors' scripts choose for them.
  - &calibration
    name: dss_paper_calibration
    task: calibrate
    datasets: [cora, citeseer, wisconsin]
    split: class_quota
    splits: 10
    seeds: 1
    backbones:
      - &dss { name: dss, label: dss, recipe: dss }
      - { <<: [&at_order0 { label: dss_order0, order: 0, quadrature: 1 }, *dss] }
      - &gcn { name: gcn, recipe: dss }
      - &hybrid_dss { name: dss_hybrid, recipe: dss }
      - &tfe { name: tfe_gnn, recipe: dss }
      - &mc { name: mc_dropout, recipe: dss }
      - &ensemble { name: ensemble, recipe: dss }
      - &gduq { name: gduq, recipe: dss }
    methods: [none, mean_logit, temperature]

  - <<: *calibration
    name: dss_paper_cornell
    datasets: [cornell]
    backbones:
      - &cornell { <<: *dss, order: 1, hidden: 128, dropout: 0.8 }
      - { <<: [*at_order0, *cornell] }
      - *gcn
      - *hybrid_dss
      - *tfe
      - *mc
      - *ensemble
      - *gduq

  - <<: *calibration
    name: dss_paper_coauthor_cs
    datasets: [coauthor_cs]
    backbones:
      - &coauthor_cs { <<: *dss, order: 1 }
      - { <<: [*at_order0, *coauthor_cs] }
      - *gcn
      - *hybrid_dss
      - *tfe
      - *mc
      - *ensemble
      - *gduq

  # The authors keep 4 quadrature nodes at orders 5 and 6, too few for an orthonormal basis.
  - <<: *calibration
    name: dss_paper_pubmed
    datasets: [pubmed]
    backbones:
      - &pubmed { <<: *dss, order: 5, quadrature: 6, hidden: 128 }
      - { <<: [*at_order0, *pubmed] }
      - *gcn
      - *hybrid_dss
      - *tfe
      - *mc
      - *ensemble
      - *gduq

  - <<: *calibration
    name: dss_paper_minesweeper
    datasets: [{ name: minesweeper, split: public }]
    backbones:
      - &minesweeper { <<: *dss, order: 6, quadrature: 7, learning_rate: 0.005 }
      - { <<: [*at_order0, *minesweeper] }
      - *gcn
      - *hybrid_dss
      - *tfe
      - *mc
      - *ensemble
      - *gduq

  - <<: *calibration
    name: dss_paper_propagate_first
    datasets:
      - texas
      - chameleon
      - squirrel
      - { name: tolokers, split: public }
      - { name: amazon_ratings, split: public }
      - { name: questions, split: public }
    backbones:
      - { <<: *dss, name: dss_propagate_first }
      - { <<: *dss, name: dss_propagate_first, label: dss_order0, order: 0 }
      - *gcn
      - *hybrid_dss
      - *tfe
      - *mc
      - *ensemble
      - *gduq

  - <<: *calibration
    name: dss_paper_tfe
    datasets: [{ name: roman_empire, split: public }]
    backbones:
      - { <<: *dss, name: dss_tfe }
      - { <<: *dss, name: dss_tfe, label: dss_order0, order: 0 }
      - *gcn
      - *hybrid_dss
      - *tfe
      - *mc
      - *ensemble
      - *gduq

  # One setting at a time, from order 2, 4 quadrature nodes and a penalty of 0.01.
  - <<: *calibration
    name: dss_paper_ablation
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
      - { <<: *base, label: dss_random_gates, gate_order: 1 }
      - { <<: *base, label: dss_quadrature_loss, loss: quadrature }
      - { <<: *base, label: dss_batch_norm, batch_norm: true }
      - *gcn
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
      - entropy
      - energy
      - odin
      - mahalanobis
      - graph_ebm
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
      - { <<: [&label_cora { margin_in: -5, margin_out: -4, exposure_weight: 1 }, *pp] }
      - { <<: [*label_cora, *hybrid] }
      - { <<: [*label_cora, *pp_dropout] }
      - { <<: [*label_cora, *hybrid_plain] }

  - <<: *ood
    name: dss_paper_structure_photo
    datasets: [photo]
    corruption: ood_structure
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: [&structure_photo { margin_in: -9, margin_out: -1, exposure_weight: 0.1 }, *pp] }
      - { <<: [*structure_photo, *hybrid] }
      - { <<: [*structure_photo, *pp_dropout] }
      - { <<: [*structure_photo, *hybrid_plain] }

  - <<: *ood
    name: dss_paper_feature_photo
    datasets: [photo]
    corruption: ood_feature
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: [&feature_photo { margin_in: -9, margin_out: -1, exposure_weight: 1 }, *pp] }
      - { <<: [*feature_photo, *hybrid] }
      - { <<: [*feature_photo, *pp_dropout] }
      - { <<: [*feature_photo, *hybrid_plain] }

  - <<: *ood
    name: dss_paper_label_photo
    datasets: [photo]
    corruption: ood_label
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: [&label_photo { margin_in: -9, margin_out: -4, exposure_weight: 1 }, *pp] }
      - { <<: [*label_photo, *hybrid] }
      - { <<: [*label_photo, *pp_dropout] }
      - { <<: [*label_photo, *hybrid_plain] }

  - <<: *ood
    name: dss_paper_structure_coauthor_cs
    datasets: [coauthor_cs]
    corruption: ood_structure
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: [&structure_cs { margin_in: -5, margin_out: -1, exposure_weight: 0.1 }, *pp] }
      - { <<: [*structure_cs, *hybrid] }
      - { <<: [*structure_cs, *pp_dropout] }
      - { <<: [*structure_cs, *hybrid_plain] }

  - <<: *ood
    name: dss_paper_feature_coauthor_cs
    datasets: [coauthor_cs]
    corruption: ood_feature
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: [&feature_cs { margin_in: -7, margin_out: -1, exposure_weight: 0.1 }, *pp] }
      - { <<: [*feature_cs, *hybrid] }
      - { <<: [*feature_cs, *pp_dropout] }
      - { <<: [*feature_cs, *hybrid_plain] }

  - <<: *ood
    name: dss_paper_label_coauthor_cs
    datasets: [coauthor_cs]
    corruption: { kind: ood_label, exposure_class: 4 }
    backbones:
      - gcn
      - ensemble
      - dss
      - *order0
      - { <<: [&label_cs { margin_in: -9, margin_out: -2, exposure_weight: 0.01 }, *pp] }
      - { <<: [*label_cs, *hybrid] }
      - { <<: [*label_cs, *pp_dropout] }
      - { <<: [*label_cs, *hybrid_plain] }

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
      - { name: gcn, label: tar, recipe: tar }
      - dss
      - { name: dss, label: dss_order0, order: 0, quadrature: 1 }
      - dss_hybrid
    methods: [none, temperature, pts]
