# Prediction sets at 90% coverage: every score and procedure, alone, after PtS and under noise.
# conformal_paper.yaml has the papers' numbers of repeats.

results_dir: results

experiments:
  # GraphLCP with its authors' two thresholds, and its rivals at their bandwidth. The edges of a
  # fixed threshold grow as N², so the graphs are small.
  - &authors
    name: graphlcp_sets
    task: conformal
    datasets: [cora_ml, cora, citeseer, chameleon_filtered]
    splits: 10
    seeds: 1
    repeats: 20
    test_size: 1000
    methods:
      - tps
      - { name: graphlcp, label: graphlcp_fixed, threshold: 0.5 }
      - &adaptive { name: graphlcp, label: graphlcp_adaptive, threshold: adaptive }
      - { name: graphlcp_no_pca, threshold: adaptive }
      - graph_blind
      - graphlcp_no_densify
      - graphlcp_gaussian
      - &rlcp { name: rlcp, bandwidth: 2 }
      - { name: callcp, bandwidth: 2 }

  # Two of its larger graphs. On PubMed the authors use the adaptive threshold, without PCA. On our
  # embeddings their search ends at its highest threshold, with 94 million edges, so here it is `band`.
  - <<: *authors
    name: graphlcp_larger
    datasets: [pubmed, photo]
    splits: 5
    methods: [tps, *adaptive, graphlcp_no_pca, graph_blind, *rlcp]

  # Every score, and the other procedures. From here on GraphLCP has our threshold, `band`.
  - name: conformal_methods
    task: conformal
    datasets: [cora_ml, citeseer, chameleon_filtered]
    splits: 10 # of the training and validation nodes; each trains one backbone
    seeds: 1
    repeats: 20 # divisions of the pool into calibration and test nodes
    test_size: 1000
    methods:
      - tps
      - aps
      - raps
      - daps
      - snaps
      - cfgnn
      - graphlcp
      - graphlcp_moving
      - rlcp
      - baselcp
      - classwise
      - decide
      - { name: naps, min_neighbors: 10 } # the usual 50 declines nearly every node of Cora

  # Does every guarantee survive refinement and noisy features?
  - name: conformal_after_pts
    task: conformal
    datasets: [cora, citeseer, actor, chameleon_filtered, twitch_ptbr]
    splits: 10
    seeds: 1
    repeats: 20
    test_size: 500
    corruption: { kind: gaussian, severities: [0, 1], draws: 1 }
    methods:
      - pts+tps
      - pts+aps
      - pts+raps
      - pts+daps
      - pts+snaps
      - pts+cfgnn
      - pts+graphlcp
      - pts+graphlcp_moving
      - pts+graphlcp_no_densify
      - pts+graphlcp_no_pca
      - pts+graphlcp_gaussian
      - pts+graph_blind
      - pts+rlcp
      - pts+callcp

  # Does refinement shrink the sets?
  - name: conformal_refinement
    task: conformal
    datasets: [cora, citeseer, chameleon_filtered]
    splits: 10
    seeds: 1
    backbones: [mlp, gcn]
    repeats: 20
    test_size: 1000
    corruption: { kind: gaussian, severities: [0, 1], draws: 1 }
    methods:
      - tps
      - pts+tps
      - { name: pts+tps+split, label: pts+tps smoothed, smoothed: true } # sharpening makes ties
      - daps
      - pts+temperature+daps

  # What do labels that were not drawn at random cost, and what do weights mend? With `extreme` no
  # labelled node is like the others, so only full sets can cover.
  - name: conformal_chosen_labels
    task: conformal
    datasets:
      - photo
      - { name: photo, label: photo_by_class, split: by_class }
      - { name: photo, label: photo_by_degree, split: by_attribute }
      - tolokers
      - { name: tolokers, label: tolokers_by_class, split: by_class }
      - { name: tolokers, label: tolokers_by_degree, split: by_attribute }
      - name: tolokers
        label: tolokers_extreme
        split: { name: by_attribute, attribute: score, extreme: true }
    splits: 5
    seeds: 1
    backbones: [logistic]
    repeats: 20
    test_size: 1000
    methods: [tps, classwise, label_shift, covariate_shift]
