# The papers' protocols in full, on the graphs that nodehone can load.

results_dir: results

experiments:
  # CF-GNN: 10 models, each with 100 divisions of the pool.
  - name: conformal_paper_sets
    task: conformal
    datasets: [cora_ml, dblp, cora, citeseer, pubmed, photo, computers, coauthor_cs]
    splits: 10
    seeds: 1
    repeats: 100
    slab_directions: 1000
    methods:
      - tps
      - aps
      - raps
      - daps
      - snaps
      - naps
      - { name: cfgnn, base: aps, epochs: 5000, warm_up: 1000, learning_rate: 0.001 }
      # The authors' two thresholds come first. The fixed one is skipped where it gives too many
      # edges; on PubMed they use the adaptive one, without PCA.
      - &fixed { name: graphlcp, label: graphlcp_fixed, threshold: 0.5 }
      - &adaptive { name: graphlcp, label: graphlcp_adaptive, threshold: adaptive }
      - { name: graphlcp_no_pca, threshold: adaptive }
      - &band { name: graphlcp, label: graphlcp_band }
      - graphlcp_moving
      - graphlcp_no_densify
      - graphlcp_gaussian
      - graph_blind
      - { name: rlcp, bandwidth: 2 }
      - { name: callcp, bandwidth: 2 }

  - name: conformal_paper_intervals
    task: conformal
    datasets:
      - anaheim
      - chicago
      - county_education
      - county_election
      - county_income
      - county_unemployment
      - twitch_ptbr_views
    split: { name: random, train: 0.5, val: 0.1 }
    splits: 10
    seeds: 1
    repeats: 100
    slab_directions: 1000
    methods:
      - residual
      - cqr
      - { name: cfgnn, epochs: 5000, warm_up: 1000, learning_rate: 0.001 }
      - *fixed
      - { <<: *fixed, label: graphlcp_restart0.2, restart: 0.2 } # the authors' choice for Anaheim
      - *adaptive
      - *band
      - graphlcp_moving
      - graph_blind
      - { name: rlcp, bandwidth: 2 }
      - { name: callcp, bandwidth: 2 }

  # NodeEx and EdgeEx: 10 orders of nodes, and 15 of edges.
  - name: inductive_paper_nodes
    task: inductive
    datasets: &growing [cora_ml, cora, citeseer, pubmed, photo, computers, coauthor_cs, flickr, reddit2]
    seeds: 1
    arrival: nodes
    orders: 10
    checkpoints: 20
    calibration_sizes: &sizes [20, 50, 100, 200, 500, 1000]
    backbones: &models [gcn, mlp, gat, appnp]
    methods: [aps+stale, aps+nodeex, daps+nodeex, growing_naps]

  - name: inductive_paper_edges
    task: inductive
    datasets: *growing
    seeds: 1
    arrival: edges
    orders: 15
    checkpoints: 20
    calibration_sizes: *sizes
    backbones: *models
    methods:
      - aps+stale
      - aps+nodeex
      - { name: aps+edgeex, published: true }
      - { name: daps+edgeex, published: true }
      - { name: aps+edgeex, label: aps+edgeex ours }
      - growing_naps
