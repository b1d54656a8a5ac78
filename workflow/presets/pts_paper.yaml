# Every experiment of Propagate, Then Sharpen (arXiv:2609.35080), with the paper's full protocol.
# It needs the network and a cluster; `nodehone plan` estimates the cost. Experiments share
# their equal jobs, so each backbone is trained once and each search runs once.

results_dir: results

experiments:
  # Accuracy on the noise ladder, the external baselines, the ablations and the mechanism.
  - &protocol
    name: pts_noise
    task: refine
    datasets:
      - &wikics { name: wikics, split: public }
      - cora_tape
      - pubmed_tape
      - tape_arxiv23
      - &arxiv { name: ogbn_arxiv, split: public, splits: 1 }
      - &products { name: ogbn_products, split: public, splits: 1 }
      - ele_photo
      - ele_computers
      - books_history
    split: random
    splits: 10
    seeds: 3
    backbones: [{ name: mlp, recipe: pts }]
    corruption: { kind: gaussian, severities: [0, 0.5, 1, 1.5, 2], draws: 3 }
    methods:
      - none
      - appnp
      - ppr_prob
      - pts
      - lame
      - pts_normalized
      - logit_sharp
      - pts_once
      - correct_smooth
      - correct_smooth_pts
    trials: 250
    sampler: optuna
    analyses: [depth, sensitivity, transfer, node_groups, energies, run_time]

  # The heterophilic controls stay out of the means and ranks across graphs.
  - <<: *protocol
    name: pts_controls
    datasets: [roman_empire, amazon_ratings]
    methods: [none, appnp, ppr_prob, pts, lame, correct_smooth, correct_smooth_pts]
    analyses: []

  # All eleven graphs in one figure. Its searches are those of the two experiments above.
  - <<: *protocol
    name: pts_homophily
    datasets:
      [*wikics, cora_tape, pubmed_tape, tape_arxiv23, *arxiv, *products, ele_photo, ele_computers,
       books_history, roman_empire, amazon_ratings]
    methods: [none, appnp, ppr_prob, pts]
    analyses: [homophily]

  - <<: *protocol
    name: pts_gnn
    backbones: [mlp, gcn, sage]
    methods: [none, appnp, ppr_prob, pts]
    analyses: []

  # Graph-TV is slow, and its memory grows with edges × classes, which rules out ogbn-products.
  - <<: *protocol
    name: pts_graph_tv
    datasets:
      [*wikics, cora_tape, pubmed_tape, tape_arxiv23, *arxiv, ele_photo, ele_computers,
       books_history, roman_empire, amazon_ratings]
    corruption: { kind: gaussian, severities: [0, 2], draws: 3 }
    methods: [none, pts, graph_tv]
    analyses: []

  # What sharpening does to confidence, and how much a temperature repairs.
  - <<: *protocol
    name: pts_confidence
    task: calibrate
    methods: [appnp, pts, appnp+temperature, pts+temperature]
    analyses: []
