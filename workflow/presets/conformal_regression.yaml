# Prediction intervals at 90% coverage on the seven regression graphs.

results_dir: results

experiments:
  # GraphLCP as its authors' configurations have it for these two graphs, and its rivals.
  - &authors
    name: graphlcp_education
    task: conformal
    datasets: [county_education]
    split: { name: random, train: 0.5, val: 0.1 }
    splits: 10
    seeds: 1
    repeats: 20
    methods:
      - residual
      - &fixed { name: graphlcp, label: graphlcp_fixed, threshold: 0.5 }
      - &adaptive { name: graphlcp, label: graphlcp_adaptive, threshold: adaptive }
      - graph_blind
      - graphlcp_no_densify
      - graphlcp_gaussian
      - &rlcp { name: rlcp, bandwidth: 2 }
      - &callcp { name: callcp, bandwidth: 2 }

  - <<: *authors
    name: graphlcp_anaheim
    datasets: [anaheim]
    methods:
      - residual
      - { <<: *fixed, restart: 0.2 }
      - { <<: *adaptive, restart: 0.2 }
      - { name: graph_blind, restart: 0.2 }
      - { name: graphlcp_no_densify, restart: 0.2 }
      - graphlcp_gaussian
      - *rlcp
      - *callcp

  # All seven graphs, with every score, and GraphLCP beside its control.
  - <<: *authors
    name: conformal_intervals
    datasets:
      - anaheim
      - chicago
      - county_education
      - county_election
      - county_income
      - county_unemployment
      - twitch_ptbr_views
    splits: 5
    methods: [residual, cqr, cfgnn, *fixed, graph_blind, *rlcp]
