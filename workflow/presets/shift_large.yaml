# GOOD-style shifts on CoraFull and ogbn-arxiv. It downloads both graphs, and is best run on a GPU.

results_dir: results

experiments:
  - name: shift_large
    task: shift
    datasets:
      - { name: cora_full, label: cora_word_concept, split: { name: concept, domain: word } }
      - name: cora_full
        label: cora_word_covariate
        split: { name: covariate, domain: word, descending: true }
      - { name: cora_full, label: cora_degree_concept, split: { name: concept, domain: degree } }
      - name: cora_full
        label: cora_degree_covariate
        split: { name: covariate, domain: degree, descending: true }
      - { name: ogbn_arxiv, label: arxiv_time_concept, split: { name: concept, domain: year } }
      - name: ogbn_arxiv
        label: arxiv_time_covariate
        split: { name: covariate, domain: year, cuts: [0.5, 0.7] }
      - { name: ogbn_arxiv, label: arxiv_degree_concept, split: { name: concept, domain: degree } }
      - name: ogbn_arxiv
        label: arxiv_degree_covariate
        split: { name: covariate, domain: degree, descending: true }
    splits: 1
    seeds: 3
    backbones:
      - { name: gcn, label: erm }
      - { name: gcn, label: irm, recipe: irm }
      - { name: gcn, label: vrex, recipe: vrex }
      - { name: gcn, label: groupdro, recipe: groupdro }
      - { name: gcn, label: tar, recipe: tar }
      - dss
      - { name: dss, label: dss_order0, order: 0, quadrature: 1 }
      - dss_hybrid
    methods: [none, temperature, pts]
