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
      - { <<: *gcn, label: gnnsafe_pp, recipe: gnnsafe_pp, isolated: shrink }
      - { <<: *gcn, name: dss_hybrid, recipe: gnnsafe_pp, isolated: shrink }
    methods:
      - msp
      - temperature+msp
      - energy
      - chaos_energy
      - { name: gnnsafe, isolated: shrink }
      - { name: gnnsafe, label: gnnsafe_keep }
