# DSS-GNN's calibration, beside its two controls: the same network at order 0, and a GCN with
# temperature scaling. docs/uncertainty.md gives the results; dss_paper.yaml is the full protocol.

results_dir: results

experiments:
  - name: dss_calibration
    task: calibrate
    datasets: [cora, wisconsin, { name: citeseer, splits: 3 }]
    split: class_quota
    splits: 10
    seeds: 1
    backbones:
      - &dss { name: dss, label: dss, recipe: dss } # with the paper's choices for each data set
      - &order0 { name: dss, label: dss_order0, recipe: dss, order: 0, quadrature: 1 }
      - &gcn { name: gcn, recipe: dss }
    methods: [none, temperature]

  # The hybrid and the sampling baselines. `mean_logit` is G-ΔUQ without its rescaling.
  - name: dss_baselines
    task: calibrate
    datasets: [wisconsin]
    split: class_quota
    splits: 3
    seeds: 1
    backbones:
      - *dss
      - *order0
      - *gcn
      - { name: dss_hybrid, recipe: dss }
      - { name: mc_dropout, recipe: dss }
      - { name: ensemble, recipe: dss }
      - { name: gduq, recipe: dss }
    methods: [none, mean_logit, temperature]

  # One setting at a time, from the paper's choice for Wisconsin: order 2, 4 nodes, no penalty.
  - name: dss_ablation
    task: calibrate
    datasets: [wisconsin]
    split: class_quota
    splits: 3
    seeds: 1
    backbones:
      - *dss
      - *order0
      - { name: dss, label: dss_order1, recipe: dss, order: 1 }
      - { name: dss, label: dss_order3, recipe: dss, order: 3 }
      - { name: dss, label: dss_quadrature3, recipe: dss, quadrature: 3 }
      - { name: dss, label: dss_quadrature8, recipe: dss, quadrature: 8 }
      - { name: dss, label: dss_penalty0.001, recipe: dss, penalty: 0.001 }
      - { name: dss, label: dss_penalty0.01, recipe: dss, penalty: 0.01 }
      - { name: dss, label: dss_penalty0.1, recipe: dss, penalty: 0.1 }
      - *gcn
    methods: [none, temperature]
