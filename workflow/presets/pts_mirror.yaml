# The experiments of Propagate, Then Sharpen on small public graphs with bag-of-words features, at
# a size for two CPU cores. pts_paper.yaml has the paper's graphs and its full protocol.

results_dir: results

experiments:
  # Six homophilic graphs.
  - &protocol
    name: pts_mirror
    task: refine
    datasets: [cora, citeseer, pubmed, photo, computers, coauthor_cs]
    split: random
    splits: 10
    seeds: 1
    backbones: [mlp]
    corruption: { kind: gaussian, severities: [0, 2], draws: 1 }
    methods: [none, appnp, ppr_prob, pts]

  # The heterophilic controls stay out of the means and ranks across graphs.
  - <<: *protocol
    name: pts_mirror_controls
    datasets:
      - &chameleon { name: chameleon_filtered, split: public }
      - &wisconsin { name: wisconsin, split: public }

  # All eight graphs in one figure. Its searches are those of the two experiments above.
  - <<: *protocol
    name: pts_mirror_homophily
    datasets: [cora, citeseer, pubmed, photo, computers, coauthor_cs, *chameleon, *wisconsin]
    analyses: [homophily]

  - <<: *protocol
    name: pts_mirror_analyses
    datasets: [cora, citeseer]
    corruption: { kind: gaussian, severities: [0, 1, 2], draws: 1 }
    analyses: [depth, sensitivity, transfer, node_groups, run_time]

  - <<: *protocol
    name: pts_mirror_gnn
    datasets: [cora]
    backbones: [mlp, gcn, sage]

  # The paper's ablations, the energies behind the method, and its example of two communities.
  - <<: *protocol
    name: pts_mirror_variants
    datasets: [cora]
    methods: [none, ppr_prob, pts, pts_normalized, logit_sharp, pts_once]
    analyses: [energies, two_communities]

  # Three ways to go wrong that the paper leaves open.
  - &beyond
    <<: *protocol
    name: pts_mirror_missing_features
    datasets: [cora]
    corruption: { kind: missing_features, severities: [0.5, 0.9], draws: 1 }

  - <<: *beyond
    name: pts_mirror_dropped_edges
    corruption: { kind: dropped_edges, severities: [0.4, 0.8], draws: 1 }

  - <<: *beyond
    name: pts_mirror_rewired_edges
    corruption: { kind: rewired_edges, severities: [0.4, 0.8], draws: 1 }

  - <<: *protocol
    name: pts_mirror_baselines
    datasets: [cora]
    methods: [none, pts, lame, correct_smooth, correct_smooth_pts]

  # Apart, because Graph-TV is slow.
  - <<: *protocol
    name: pts_mirror_graph_tv
    datasets: [cora]
    methods: [none, pts, graph_tv]
