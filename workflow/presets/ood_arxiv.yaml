# ogbn-arxiv by year: trained on papers up to 2015, exposed to 2016 and 2017, and asked to detect
# 2018, 2019 and 2020, each on the graph of its own year. It downloads the graph.

results_dir: results

experiments:
  - name: ood_arxiv
    task: ood
    datasets: [ogbn_arxiv]
    split: { name: random, train: 0.1, val: 0.1 }
    splits: 1
    seeds: 3
    corruption: ood_year
    backbones:
      - &gcn { name: gcn, normalize: false } # the features are embeddings, not word counts
      - { <<: *gcn, name: dss }
      - { <<: *gcn, name: dss, label: dss_order0, order: 0, quadrature: 1 }
      # The authors' sweep gives the hybrid dropout and less decay. Each model gets both settings.
      - &pp { <<: *gcn, label: gnnsafe_pp, recipe: gnnsafe_pp, isolated: shrink }
      - &swept { <<: *pp, label: gnnsafe_pp_dropout, dropout: 0.5, weight_decay: 5.0e-4 }
      - { <<: *swept, name: dss_hybrid, label: dss_hybrid, penalty: 0.01 }
      - { <<: *pp, name: dss_hybrid, label: dss_hybrid_plain }
    methods:
      - msp
      - temperature+msp
      - energy
      - graph_ebm
      - chaos_energy
      - { name: gnnsafe, isolated: shrink }
      - { name: gnnsafe, label: gnnsafe_keep }
