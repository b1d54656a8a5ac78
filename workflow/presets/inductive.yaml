# Coverage while a graph grows from 40 labelled nodes a class to the whole graph.

results_dir: results

experiments:
  - name: inductive_nodes
    task: inductive
    datasets: &graphs [cora, citeseer]
    splits: 3
    seeds: 1
    arrival: nodes
    orders: 30 # one order's coverage has a standard deviation of about 0.026
    checkpoints: 4
    methods: [stale, nodeex, aps+stale, aps+nodeex]

  - name: inductive_edges
    task: inductive
    datasets: *graphs
    splits: 3
    seeds: 1
    arrival: edges
    orders: 30
    checkpoints: 4
    methods: [stale, nodeex, edgeex, aps+stale, aps+edgeex]

  # A denser graph, since the stale threshold happens to stay near the target on CiteSeer's edges.
  - name: inductive_dense_edges
    task: inductive
    datasets: [photo]
    splits: 1
    seeds: 1
    arrival: edges
    orders: 40
    checkpoints: 4
    methods: [stale, edgeex]
