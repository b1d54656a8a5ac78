# Prediction intervals at 90% coverage on the seven regression graphs, clean and under noise.

results_dir: results

experiments:
  - name: conformal_intervals
    task: conformal
    datasets:
      - anaheim
      - chicago
      - county_education
      - county_election
      - county_income
      - county_unemployment
      - twitch_ptbr_views
    split: { name: random, train: 0.5, val: 0.1 } # CF-GNN's split for regression
    splits: 1
    seeds: 1
    repeats: 20
    corruption: { kind: gaussian, severities: [0, 1], draws: 1 }
    methods:
      - residual
      - cqr
      - cfgnn
      - graphlcp
      - graphlcp_moving
      - graphlcp_no_densify
      - graphlcp_no_pca
      - graphlcp_gaussian
      - graph_blind
      - rlcp
      - callcp
