# The experiments of Propagate, Then Sharpen on graphs that the data mirror holds, at a size for
# one CPU core. pts_paper.yaml has the full protocol; docs/refinement.md reads these results.

results_dir: results

experiments:
  # Six homophilic graphs. Few splits confirm little, so the cheap graphs get more.
  - &protocol
    name: pts_mirror
    task: refine
    datasets:
      - &cora { name: cora, splits: 5 }
      - &citeseer { name: citeseer, splits: 5 }
      - &pubmed { name: pubmed, splits: 1 }
      - photo
      - &computers { name: computers, splits: 2 }
      - &coauthor { name: coauthor_cs, splits: 1 }
    split: random
    splits: 3
    seeds: 1
    backbones: [mlp]
    corruption: { kind: gaussian, severities: [0, 1, 2], draws: 1 }
    methods: [none, appnp, ppr_prob, pts]
    analyses: [depth, sensitivity, transfer, node_groups, run_time]

  # The heterophilic controls stay out of the means and ranks across graphs.
  - <<: *protocol
    name: pts_mirror_controls
    datasets:
      - &chameleon { name: chameleon_filtered, split: public, splits: 5 }
      - &wisconsin { name: wisconsin, split: public, splits: 5 }
    analyses: []

  # All eight graphs in one figure. Its searches are those of the two experiments above.
  - <<: *protocol
    name: pts_mirror_homophily
    datasets: [*cora, *citeseer, *pubmed, photo, *computers, *coauthor, *chameleon, *wisconsin]
    analyses: [homophily]

  - <<: *protocol
    name: pts_mirror_gnn
    datasets: [cora]
    backbones: [mlp, gcn, sage]
    analyses: []

  # The paper's ablations, and the energies behind the method.
  - <<: *protocol
    name: pts_mirror_variants
    datasets: [cora]
    methods: [none, ppr_prob, pts, pts_normalized, logit_sharp, pts_once]
    analyses: [energies]

  # Three ways to go wrong that the paper leaves open.
  - &beyond
    <<: *protocol
    name: pts_mirror_missing_features
    datasets: [cora]
    corruption: { kind: missing_features, severities: [0, 0.5, 0.9], draws: 1 }
    analyses: []

  - <<: *beyond
    name: pts_mirror_dropped_edges
    corruption: { kind: dropped_edges, severities: [0, 0.4, 0.8], draws: 1 }

  - <<: *beyond
    name: pts_mirror_rewired_edges
    corruption: { kind: rewired_edges, severities: [0, 0.4, 0.8], draws: 1 }

  - <<: *protocol
    name: pts_mirror_baselines
    datasets: [cora]
    methods: [none, pts, lame, correct_smooth, correct_smooth_pts]
    analyses: []

  # Graph-TV is slow.
  - <<: *protocol
    name: pts_mirror_graph_tv
    datasets: [{ name: cora, splits: 1 }]
    methods: [none, pts, graph_tv]
    analyses: []
