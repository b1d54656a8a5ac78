# Coverage while a graph grows from 40 labelled nodes a class to the whole graph.

results_dir: results

experiments:
  - name: inductive_nodes
    task: inductive
    datasets: &graphs [cora, citeseer]
    splits: 10
    seeds: 1
    arrival: nodes
    orders: 30 # one order's coverage has a standard deviation of about 0.026
    checkpoints: 4
    methods: [stale, nodeex, aps+stale, aps+nodeex, growing_naps]

  # NAPS as the paper tests it: on every node that has a calibration node nearby, with no full sets.
  - name: inductive_naps
    task: inductive
    datasets: [cora_ml, cora, citeseer]
    splits: 5
    seeds: 1
    orders: 30
    checkpoints: 4
    methods:
      - aps+nodeex
      - { name: growing_naps, label: naps_1_hop, hops: 1, capped: true }
      - { name: growing_naps, label: naps_2_hops, hops: 2, capped: true }

  - name: inductive_edges
    task: inductive
    datasets: *graphs
    splits: 10
    seeds: 1
    arrival: edges
    orders: 30
    checkpoints: 4
    methods:
      - stale
      - nodeex
      - edgeex
      - aps+stale
      - aps+edgeex
      - { name: aps+edgeex, label: aps+edgeex published, published: true } # the authors' rule

  # A denser graph, since the stale threshold happens to stay near the target on CiteSeer's edges.
  - name: inductive_dense_edges
    task: inductive
    datasets: [photo]
    splits: 10
    seeds: 1
    arrival: edges
    orders: 40
    checkpoints: 4
    methods: [stale, edgeex]

  # Any time that is fixed in advance is valid, and each node's best time is not. Also the matrix
  # of coverage by node and time, and the sweep over calibration sizes.
  - name: inductive_times
    task: inductive
    datasets: [cora]
    splits: 10
    seeds: 1
    orders: 30
    checkpoints: 20
    calibration_sizes: [20, 50, 140, 500]
    methods: [aps+stale, aps+nodeex]

  # The guarantee holds for any model, and only one that reads the graph makes a threshold stale.
  - name: inductive_backbones
    task: inductive
    datasets: [cora]
    splits: 10
    seeds: 1
    backbones: [mlp, gcn, gat, appnp]
    orders: 30
    checkpoints: 4
    methods: [aps+stale, aps+nodeex]
